package record

// A column holds the values of one key, for every record of a layout. The reader
// goes through the jobs many times for a key or two, which is quicker by column than
// by row. Most keys are absent from most records, and a page with no value is never made.
type column struct{ pages []*[rowsPerPage]textID }

const rowsPerPage = 256

// at returns 0 for a row that has no value.
func (c *column) at(row uint32) textID {
	if page := int(row / rowsPerPage); page < len(c.pages) && c.pages[page] != nil {
		return c.pages[page][row%rowsPerPage]
	}
	return 0
}

// cell returns the place of a row's value, for writing.
func (c *column) cell(row uint32) *textID {
	page := int(row / rowsPerPage)
	for len(c.pages) <= page {
		c.pages = append(c.pages, nil)
	}
	if c.pages[page] == nil {
		c.pages[page] = new([rowsPerPage]textID)
		clear(c.pages[page][:]) // fresh memory that is read before it is written costs two page faults
	}
	return &c.pages[page][row%rowsPerPage]
}
