package picture

import (
	"bytes"
	"encoding/binary"
	"image"

	"golang.org/x/image/math/f64"
)

// orientation is how a camera was held, as Exif numbers it from 1 to 8.
type orientation uint16

const upright orientation = 1

// exifOrientation reads a JPEG's orientation. Phones store every photograph sideways and leave the rest to this tag.
func exifOrientation(jpeg []byte) orientation {
	const headerLength, entryLength, orientationTag = 8, 12, 0x0112
	_, tiff, _ := bytes.Cut(jpeg[:min(len(jpeg), 1<<16)], []byte("Exif\x00\x00"))
	if len(tiff) < headerLength {
		return upright
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := tiff[min(int64(order.Uint32(tiff[4:])), int64(len(tiff)-2)):]
	entries := directory[2:]
	for count := order.Uint16(directory); count > 0 && len(entries) >= entryLength; count-- {
		if value := orientation(order.Uint16(entries[8:])); order.Uint16(entries) == orientationTag && value >= 1 && value <= 8 {
			return value
		}
		entries = entries[entryLength:]
	}
	return upright
}

// place returns the size of an image once it is scaled and upright, and the transform that puts it there.
func (o orientation) place(from image.Rectangle, scaled image.Point) (image.Point, f64.Aff3) {
	axis := func(start, length, to int, mirrored bool) (factor, offset float64) {
		factor = float64(to) / float64(length)
		if mirrored {
			return -factor, float64(to) + factor*float64(start)
		}
		return factor, -factor * float64(start)
	}
	x, xOffset := axis(from.Min.X, from.Dx(), scaled.X, o == 2 || o == 3 || o == 7 || o == 8)
	y, yOffset := axis(from.Min.Y, from.Dy(), scaled.Y, o == 3 || o == 4 || o == 6 || o == 7)
	if o >= 5 {
		return image.Pt(scaled.Y, scaled.X), f64.Aff3{0, y, yOffset, x, 0, xOffset}
	}
	return scaled, f64.Aff3{x, 0, xOffset, 0, y, yOffset}
}
