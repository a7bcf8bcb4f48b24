// Package present words counts, times and tables for a result's Text.
package present

import (
	"fmt"
	"time"
)

// Counted words a number of things for a result's Text: "1 file", "2 files".
func Counted(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

// Minute words a time for a result's Text, in the reader's own zone.
func Minute(at time.Time) string { return at.Local().Format("2006-01-02 15:04") }
