// Package picture turns an image file into one that any model server takes: upright, opaque,
// no larger than models look at, and without its metadata. It does no I/O.
package picture

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"image"
	_ "image/gif" // for image.Decode
	"image/jpeg"
	"image/png"
	"math"
	"path"
	"slices"
	"strings"

	_ "golang.org/x/image/bmp" // for image.Decode
	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // for image.Decode

	"localagent/core/fault"
	"localagent/core/model"
	"localagent/core/store"
)

const (
	// MaxFile is the largest image that is read, in bytes.
	MaxFile = 20 << 20
	// maxPixels bounds the memory that a small file can unpack to.
	maxPixels = 64_000_000
	// Hosted models scale a larger image down themselves, and local ones pay for every pixel.
	maxSentPixels = 1_200_000
	maxSentSide   = 2000
	// longestPNG is the size in bytes past which an image is most likely a photograph, and is sent as a JPEG.
	longestPNG = 1 << 20
)

// File is an image as it was saved or pasted.
type File struct {
	Name string
	Data []byte
}

// HasImageName reports whether a file's name says that it is an image.
func HasImageName(name string) bool {
	return slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp"}, strings.ToLower(path.Ext(name)))
}

// Begins reports whether data starts as a PNG, JPEG, GIF or WebP file does. It needs SignatureLength bytes.
func Begins(data []byte) bool {
	has := func(at int, mark string) bool { return len(data) > at && bytes.HasPrefix(data[at:], []byte(mark)) }
	return has(0, "\x89PNG") || has(0, "\xff\xd8\xff") || has(0, "GIF87a") || has(0, "GIF89a") || has(0, "RIFF") && has(8, "WEBP")
}

// SignatureLength is how much of a file Begins looks at.
const SignatureLength = 12

// Prepare returns a file's image as a model is to get it. Of an animation that is the first frame.
func Prepare(file File) (model.Image, error) {
	source, format, err := decode(file)
	if err != nil {
		return model.Image{}, err
	}
	orientation := upright
	if format == "jpeg" {
		orientation = exifOrientation(file.Data)
	}
	fitted := fit(source, orientation)
	var encoded bytes.Buffer
	mediaType := "image/png"
	if format != "jpeg" {
		err = png.Encode(&encoded, fitted)
	}
	if format == "jpeg" || encoded.Len() > longestPNG {
		encoded.Reset()
		mediaType, err = "image/jpeg", jpeg.Encode(&encoded, fitted, &jpeg.Options{Quality: 90})
	}
	digest := sha256.Sum256(encoded.Bytes())
	return model.Image{
		Name: file.Name, MediaType: mediaType, Width: fitted.Rect.Dx(), Height: fitted.Rect.Dy(),
		Digest: hex.EncodeToString(digest[:]), Data: encoded.Bytes(),
	}, err
}

func decode(file File) (image.Image, string, error) {
	if len(file.Data) > MaxFile {
		return nil, "", store.TooLarge(file.Name, MaxFile)
	}
	unreadable := func(why any) error {
		return fault.New(fault.Invalid, "%s cannot be read as an image: %v.", file.Name, why).
			WithHint("Save it again as PNG, JPEG, GIF, WebP or BMP.")
	}
	size, _, err := image.DecodeConfig(bytes.NewReader(file.Data))
	if err != nil {
		return nil, "", unreadable(err)
	}
	if float64(size.Width)*float64(size.Height) > maxPixels {
		return nil, "", fault.New(fault.TooLarge, "%s has %dx%d pixels, more than the limit of %d million.",
			file.Name, size.Width, size.Height, maxPixels/1_000_000).WithHint("Crop it, or scale it down.")
	}
	source, format, err := image.Decode(bytes.NewReader(file.Data))
	if err != nil {
		return nil, "", unreadable(err)
	}
	if source.Bounds().Empty() {
		return nil, "", unreadable("it has no pixels")
	}
	return source, format, nil
}

// fit draws on white, since servers drop transparency, which leaves dark text on black.
func fit(source image.Image, o orientation) *image.RGBA {
	bounds := source.Bounds()
	width, height := float64(bounds.Dx()), float64(bounds.Dy())
	scale := min(1, maxSentSide/max(width, height), math.Sqrt(maxSentPixels/(width*height)))
	size, transform := o.place(bounds, image.Pt(max(int(width*scale), 1), max(int(height*scale), 1)))
	fitted := image.NewRGBA(image.Rectangle{Max: size})
	draw.Draw(fitted, fitted.Rect, image.White, image.Point{}, draw.Src)
	if scale == 1 && o == upright {
		draw.Draw(fitted, fitted.Rect, source, bounds.Min, draw.Over)
	} else {
		draw.BiLinear.Transform(fitted, transform, source, bounds, draw.Over, nil)
	}
	return fitted
}
