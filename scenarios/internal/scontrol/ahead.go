package scontrol

import "iter"

// Ahead yields the same records, but finds them on another goroutine while the
// caller reads their fields. On a large file the two take about equally long.
func Ahead(records iter.Seq[Record]) iter.Seq[Record] {
	const batchSize, batchesAhead = 128, 3
	type batch struct {
		records []Record
		parts   []Part
	}
	return func(yield func(Record) bool) {
		full, empty := make(chan *batch, batchesAhead), make(chan *batch, batchesAhead)
		for range batchesAhead {
			empty <- &batch{}
		}
		go func() {
			defer close(full)
			b := <-empty
			for record := range records {
				first := len(b.parts)
				b.parts = append(b.parts, record.Parts...)
				if b.records = append(b.records, Record{record.Line, b.parts[first:]}); len(b.records) == batchSize {
					full <- b
					b = <-empty
				}
			}
			full <- b
		}()
		wanted := true
		for b := range full { // to the end, so that the goroutine ends too
			for _, record := range b.records {
				wanted = wanted && yield(record)
			}
			b.records, b.parts = b.records[:0], b.parts[:0]
			empty <- b
		}
	}
}
