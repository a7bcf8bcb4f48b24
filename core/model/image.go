package model

import (
	"encoding/base64"
	"fmt"
)

// Image is a picture in a user's message, as a PNG or a JPEG, which every server takes.
type Image struct {
	Name      string `json:"name"`
	MediaType string `json:"media_type"`
	Width     int    `json:"width"`
	Height    int    `json:"height"`
	// Digest is the SHA-256 of Data, which is stored beside its conversation under that name.
	Digest string `json:"digest"`
	Data   []byte `json:"-"`
}

// Text names the image and gives its size.
func (i Image) Text() string { return fmt.Sprintf("%s (an image, %dx%d)", i.Name, i.Width, i.Height) }

// URL holds the whole image.
func (i Image) URL() string {
	return "data:" + i.MediaType + ";base64," + base64.StdEncoding.EncodeToString(i.Data)
}

// WithoutImages returns the message with a line in place of each image, so that the model does not make up what it shows.
func (m Message) WithoutImages(why string) Message {
	for _, image := range m.Images {
		m.Content = "[The image " + image.Name + " is left out, " + why + ".]\n" + m.Content
	}
	m.Images = nil
	return m
}

// NoImages is the cause of a failure when the model or server cannot take images.
type NoImages struct{}

func (*NoImages) Error() string { return "the model cannot see images" }
