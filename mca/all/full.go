//go:build !mcalite

package all

import _ "github.com/gomca/gomca/mca/btl/ofi" // It adds itself to the catalogue.
