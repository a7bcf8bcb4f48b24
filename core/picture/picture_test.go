package picture

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"slices"
	"strings"
	"testing"

	"golang.org/x/image/bmp"
	"golang.org/x/image/draw"
)

// marked is white, with a black quarter at the top left.
func marked(width, height int) image.Image {
	picture := image.NewGray(image.Rect(0, 0, width, height))
	draw.Draw(picture, picture.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(picture, image.Rect(0, 0, width/2, height/2), image.Black, image.Point{}, draw.Src)
	return picture
}

func asJPEG(w io.Writer, picture image.Image) error { return jpeg.Encode(w, picture, nil) }

func saved(t testing.TB, encode func(io.Writer, image.Image) error, picture image.Image) []byte {
	var file bytes.Buffer
	if err := encode(&file, picture); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// sent returns what a model gets, and which of its quarters are dark.
func sent(t *testing.T, data []byte) (format string, size image.Point, dark []string) {
	t.Helper()
	prepared, err := Prepare(File{"shot", data})
	if err != nil {
		t.Fatal(err)
	}
	picture, format, err := image.Decode(bytes.NewReader(prepared.Data))
	if err != nil {
		t.Fatal(err)
	}
	size = picture.Bounds().Size()
	if prepared.MediaType != "image/"+format || size != image.Pt(prepared.Width, prepared.Height) || bytes.Contains(prepared.Data, []byte("Exif")) {
		t.Errorf("%s as %s is a %s of %v, or has metadata", prepared.Text(), prepared.MediaType, format, size)
	}
	for i, name := range []string{"top left", "top right", "bottom left", "bottom right"} {
		if color.GrayModel.Convert(picture.At(size.X*(1+i%2*2)/4, size.Y*(1+i/2*2)/4)).(color.Gray).Y < 128 {
			dark = append(dark, name)
		}
	}
	return format, size, dark
}

func TestEveryFormatBecomesOneThatServersTake(t *testing.T) {
	asGIF := func(w io.Writer, picture image.Image) error { return gif.Encode(w, picture, nil) }
	for _, c := range []struct {
		encode func(io.Writer, image.Image) error
		want   string
	}{{png.Encode, "png"}, {asGIF, "png"}, {bmp.Encode, "png"}, {asJPEG, "jpeg"}} {
		format, size, dark := sent(t, saved(t, c.encode, marked(64, 32)))
		if format != c.want || size != image.Pt(64, 32) || !slices.Equal(dark, []string{"top left"}) {
			t.Errorf("got a %s of %v, dark at %v; want a %s", format, size, dark, c.want)
		}
	}
	transparentWebP, _ := base64.StdEncoding.DecodeString("UklGRhoAAABXRUJQVlA4TA0AAAAvAAAAEAcQERGIiP4HAA==")
	if format, _, dark := sent(t, transparentWebP); format != "png" || dark != nil || !Begins(transparentWebP) {
		t.Errorf("a transparent WebP became a %s, dark at %v", format, dark)
	}
}

func TestALargeImageIsScaledDown(t *testing.T) {
	for given, want := range map[image.Point]image.Point{{1600, 900}: {1460, 821}, {40, 8000}: {10, 2000}} {
		if _, size, dark := sent(t, saved(t, png.Encode, marked(given.X, given.Y))); size != want || !slices.Equal(dark, []string{"top left"}) {
			t.Errorf("%v became %v, dark at %v", given, size, dark)
		}
	}
}

func withOrientation(photo []byte, o byte) []byte {
	exif := "\xff\xe1\x00\x22Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00"
	return slices.Concat(photo[:2], []byte(exif), []byte{o, 0, 0, 0, 0, 0, 0}, photo[2:])
}

func TestAPhotographIsTurnedUpright(t *testing.T) {
	photo := saved(t, asJPEG, marked(64, 32))
	for i, want := range []string{"top left", "top right", "bottom right", "bottom left", "top left", "top right", "bottom right", "bottom left"} {
		_, size, dark := sent(t, withOrientation(photo, byte(i+1)))
		if sideways := size.Y > size.X; sideways != (i >= 4) || !slices.Equal(dark, []string{want}) {
			t.Errorf("orientation %d: %v, dark at %v", i+1, size, dark)
		}
	}
}

func TestWhatCannotBeSentIsRefusedWithTheCause(t *testing.T) {
	whole := saved(t, png.Encode, marked(64, 32))
	vast := saved(t, bmp.Encode, marked(4, 4))
	binary.LittleEndian.PutUint64(vast[18:], 50_000<<32|50_000)
	for want, data := range map[string][]byte{
		"unknown format": []byte("<svg/>"), "cannot be read as an image": whole[:len(whole)/2],
		"limit of 64 million": vast, "limit of 20 MiB": make([]byte, MaxFile+1),
	} {
		if _, err := Prepare(File{"shot.png", data}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzAnOrientationIsOneOfEight(f *testing.F) {
	f.Add(withOrientation([]byte("\xff\xd8"), 6))
	f.Add([]byte("Exif\x00\x00II*\x00\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if o := exifOrientation(data); o < 1 || o > 8 {
			t.Error(o)
		}
	})
}
