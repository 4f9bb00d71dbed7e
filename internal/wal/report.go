package wal

import (
	"fmt"
	"strings"
	"time"
)

// Report says what Repair did.
type Report struct {
	// Repaired is false if the log was sound, and was left as it was.
	Repaired bool
	// Frames and Rows count what the log holds now.
	Frames int
	Rows   uint64
	Losses []Loss
	// SetAside lists where the damaged files were copied to. Openwit never reads or deletes them.
	SetAside []string
}

// Loss is a stretch of the log in which no intact frame was found.
type Loss struct {
	Path   string
	Offset int64
	// Bytes is 0 if the file is missing or empty.
	Bytes int64
	// After and Before are the receive times of the intact frames on either side, or 0 for none.
	After, Before int64
}

func (l Loss) String() string {
	text := fmt.Sprintf("%d bytes at offset %d of %s", l.Bytes, l.Offset, l.Path)
	if l.Bytes == 0 {
		text = "all of " + l.Path + ", which is missing or empty"
	}
	if l.After != 0 {
		text += ", received after " + time.Unix(0, l.After).UTC().Format(time.RFC3339Nano)
	}
	if l.Before != 0 {
		text += ", received before " + time.Unix(0, l.Before).UTC().Format(time.RFC3339Nano)
	}
	return text
}

// String describes the repair for a person, in lines that each end in a newline.
func (r Report) String() string {
	if !r.Repaired {
		return fmt.Sprintf("The WAL is sound, with %d frames (%d rows). Nothing was changed.\n", r.Frames, r.Rows)
	}
	var text strings.Builder
	fmt.Fprintf(&text, "The WAL is repaired. Saved %d frames (%d rows).\n", r.Frames, r.Rows)
	for _, loss := range r.Losses {
		fmt.Fprintf(&text, "Lost: %s.\n", loss)
	}
	if len(r.Losses) == 0 {
		text.WriteString("No frame was lost.\n")
	} else {
		text.WriteString("Rows of lost frames that had already reached the bucket are still there.\n")
	}
	for _, path := range r.SetAside {
		fmt.Fprintf(&text, "A damaged original is kept as %s; delete it when you no longer need it.\n", path)
	}
	return text.String()
}
