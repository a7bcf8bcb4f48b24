package history

import (
	"crypto/sha256"
	"encoding/hex"

	"localagent/core"
	"localagent/core/model"
)

func (c *Conversation) imageFile(s *core.Session, image model.Image) string {
	return RelatedFolder(s, c.ID) + "/images/" + image.Digest
}

// StoreImage keeps an image's data beside the conversation, whose own file is written again at every turn.
func (c *Conversation) StoreImage(s *core.Session, image model.Image) error {
	return s.Data.WriteUnsynced(c.imageFile(s, image), image.Data)
}

// LoadImages reads the data of the images in the model's context. A message whose image is gone says so instead.
func (c *Conversation) LoadImages(s *core.Session) {
	messages := c.Context()
	for i, message := range messages {
		for j, image := range message.Images {
			if image.Data != nil {
				continue
			}
			data, err := s.Data.Read(c.imageFile(s, image))
			if digest := sha256.Sum256(data); err != nil || hex.EncodeToString(digest[:]) != image.Digest {
				s.Notice("The stored copy of %s is gone or damaged, so the images of that message are left out. Attach them again.", image.Name)
				messages[i] = message.WithoutImages("since it was lost")
				break
			}
			message.Images[j].Data = data
		}
	}
}
