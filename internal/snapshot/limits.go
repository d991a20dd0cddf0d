package snapshot

import (
	"bytes"
	"fmt"
)

// MaxSize bounds a snapshot's file. A usual one is a hundredth of it.
const MaxSize = 64 << 20

// An empty record takes three bytes in a file and hundreds in memory, so the size alone does not bound that.
// A true snapshot of MaxSize has about 650,000 records and 1,300,000 values.
const maxRecords, maxValues = 750_000, 2_000_000

// checkSize counts without parsing. A null may stand for a record, and the few matches within strings count too.
func checkSize(data []byte) error {
	count := func(mark string) int { return bytes.Count(data, []byte(mark)) }
	switch {
	case len(data) > MaxSize:
		return fmt.Errorf("it is larger than %d MiB", MaxSize>>20)
	case count("{")+count("null") > maxRecords || count(",") > maxValues:
		return fmt.Errorf("it has more than %d records or %d values", maxRecords, maxValues)
	}
	return nil
}

// maxUnpacked bounds what one snapshot may grow to: bytes of symbols, and of the device code's records.
const maxUnpacked = 256 << 20

// maxList bounds the symbols of one file.
const maxList = 64 << 20

// A budget is what is left of maxUnpacked.
type budget int

func (b *budget) spend(size int) error {
	if size < 0 || size > int(*b) {
		return fmt.Errorf("it unpacks to more than %d MiB", maxUnpacked>>20)
	}
	*b -= budget(size)
	return nil
}
