package main

/*
#cgo pkg-config: pmix
#include <pmix.h>
#include <pmix_tool.h>

typedef struct {
	int32_t rank, pid;
	uint64_t key;
	int64_t size;
	double weight;
	char *host, *path;
	pmix_byte_object_t address;
} record;

static int start(void) {
	pmix_proc_t self;
	pmix_info_t alone;
	PMIx_Info_load(&alone, PMIX_TOOL_DO_NOT_CONNECT, NULL, PMIX_BOOL);
	return PMIx_tool_init(&self, &alone, 1);
}

// rewind_buffer empties a buffer and keeps its memory.
static void rewind_buffer(pmix_data_buffer_t *b) {
	b->pack_ptr = b->unpack_ptr = b->base_ptr;
	b->bytes_used = 0;
}

static pmix_data_buffer_t buffer;

static int record_loop(record *got, record *r, int n) {
	static const struct { size_t offset; pmix_data_type_t type; int count; } fields[] = {
		{offsetof(record, rank), PMIX_INT32, 2},    {offsetof(record, key), PMIX_UINT64, 1},
		{offsetof(record, size), PMIX_INT64, 1},    {offsetof(record, weight), PMIX_DOUBLE, 1},
		{offsetof(record, host), PMIX_STRING, 2},   {offsetof(record, address), PMIX_BYTE_OBJECT, 1},
	};
	int rc = PMIX_SUCCESS;
	while (n-- > 0 && rc == PMIX_SUCCESS) {
		rewind_buffer(&buffer);
		free(got->host), free(got->path), free(got->address.bytes);
		for (int i = 0; i < 6 && rc == PMIX_SUCCESS; i++)
			rc = PMIx_Data_pack(NULL, &buffer, (char *)r + fields[i].offset, fields[i].count, fields[i].type);
		for (int i = 0; i < 6 && rc == PMIX_SUCCESS; i++) {
			int32_t count = fields[i].count;
			rc = PMIx_Data_unpack(NULL, &buffer, (char *)got + fields[i].offset, &count, fields[i].type);
		}
	}
	return rc;
}

static int slice_loop(void *dst, void *src, int32_t count, int n) {
	int rc = PMIX_SUCCESS;
	while (n-- > 0 && rc == PMIX_SUCCESS) {
		rewind_buffer(&buffer);
		// As integers, since PMIx turns doubles into text.
		rc = PMIx_Data_pack(NULL, &buffer, src, count, PMIX_UINT64);
		if (rc == PMIX_SUCCESS)
			rc = PMIx_Data_unpack(NULL, &buffer, dst, &count, PMIX_UINT64);
	}
	return rc;
}
*/
import "C"

import (
	"errors"
	"log"
	"unsafe"
)

func init() {
	if err := pmixError(C.start()); err != nil {
		log.Fatalf("PMIx_tool_init: %v", err)
	}
	contenders["PMIx"] = contender{pmixRecord, pmixSlice}
}

func pmixError(status C.int) error {
	if status == C.PMIX_SUCCESS {
		return nil
	}
	return errors.New(C.GoString(C.PMIx_Error_string(status)))
}

func pmixRecord(r *Record) loop {
	src := C.record{
		rank: C.int32_t(r.Rank), pid: C.int32_t(r.Pid), key: C.uint64_t(r.Key), size: C.int64_t(r.Size),
		weight: C.double(r.Weight), host: C.CString(r.Host), path: C.CString(r.Path),
		address: C.pmix_byte_object_t{bytes: (*C.char)(C.CBytes(r.Address)), size: C.size_t(len(r.Address))},
	}
	var got C.record
	return func(n int) error {
		if err := pmixError(C.record_loop(&got, &src, C.int(n))); err != nil { //nolint:gocritic // it sees the code that cgo writes
			return err
		}
		return same(r, &Record{
			Rank: int32(got.rank), Pid: int32(got.pid), Key: uint64(got.key), Size: int64(got.size),
			Weight: float64(got.weight), Host: C.GoString(got.host), Path: C.GoString(got.path),
			Address: C.GoBytes(unsafe.Pointer(got.address.bytes), C.int(got.address.size)),
		})
	}
}

func pmixSlice(dst, src []float64) loop {
	return func(n int) error {
		return pmixError(C.slice_loop(unsafe.Pointer(&dst[0]), unsafe.Pointer(&src[0]), C.int32_t(len(src)), C.int(n)))
	}
}
