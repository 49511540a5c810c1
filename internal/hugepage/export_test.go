package hugepage

const Extent, Toll = extent, toll

var Extents, HugeBytes = extents, hugeBytes
