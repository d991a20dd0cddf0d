package snapshot

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"
)

// packHashes writes each number of a sorted list as its distance from the one before.
func packHashes(sorted []uint32) (packed []byte) {
	var last uint32
	for _, hash := range sorted {
		packed, last = binary.AppendUvarint(packed, uint64(hash-last)), hash
	}
	return packed
}

func unpackHashes(packed []byte) (hashes []uint32, err error) {
	var last uint32
	hashes = slices.Grow(hashes, len(packed))
	for len(packed) > 0 {
		step, size := binary.Uvarint(packed)
		if size <= 0 || step > uint64(^last) {
			return nil, errors.New("a list of hashes is damaged")
		}
		last, packed = last+uint32(step), packed[size:]
		hashes = append(hashes, last)
	}
	return hashes, nil
}

// packLines deflates a list of symbols, whose names are long and much alike.
func (b *builder) packLines(lines []string) []byte {
	if len(lines) == 0 {
		return nil
	}
	text := strings.Join(lines, "\n")
	if packed, seen := b.packed[text]; seen {
		return packed
	}
	const level = 7 // the highest is far slower, and saves a hundredth of a snapshot
	var packed bytes.Buffer
	if b.deflater == nil { // it takes a megabyte, so all lists share one
		b.deflater, _ = flate.NewWriter(nil, level) // the level is valid
	}
	b.deflater.Reset(&packed)
	_, _ = io.WriteString(b.deflater, text) // a buffer takes every write
	_ = b.deflater.Close()
	b.packed[text] = packed.Bytes()
	return packed.Bytes()
}

func (b *budget) unpackLines(packed []byte) ([]string, error) {
	const perLine = 80 // what a line costs once it is a symbol
	if len(packed) == 0 {
		return nil, nil
	}
	var text strings.Builder
	plain := flate.NewReader(bytes.NewReader(packed))
	if _, err := io.Copy(&text, io.LimitReader(plain, min(int64(*b), maxList)+1)); err != nil {
		return nil, fmt.Errorf("a list of symbols is damaged: %w", err)
	} else if text.Len() > maxList {
		return nil, fmt.Errorf("a list of symbols unpacks to more than %d MiB", maxList>>20)
	} else if err := b.spend(text.Len() + perLine*strings.Count(text.String(), "\n")); err != nil {
		return nil, err
	}
	return strings.Split(text.String(), "\n"), nil
}
