package agent

import (
	"context"

	"localagent/core/agent/retrieval"
	"localagent/core/model"
)

// attach returns the texts that go with a task. Its images are stored, and wait for takeImages.
func (t *turn) attach(ctx context.Context, task Task) ([]string, error) {
	request := retrieval.Request{
		Folder: t.task.Folder, HoldsCode: task.Lines != [2]int{}, Files: task.Files, Images: task.Images, NoVision: t.model.CheckVision(),
	}
	if !t.model.Bare {
		request.Text = task.Text
	}
	attached, err := t.files.AttachToTask(ctx, request)
	for _, image := range attached.Images {
		if err := t.model.Conversation.StoreImage(t.model.Session, image); err != nil {
			t.model.Session.Notice("%s was not stored, so a later turn will not see it: %v", image.Name, err)
		}
	}
	t.images = append(t.images, attached.Images...)
	return attached.Texts, err
}

func (t *turn) takeImages() (images []model.Image) {
	images, t.images = t.images, nil
	return images
}

// withAttachments puts before each message that was sent during the run what it names.
func (t *turn) withAttachments(ctx context.Context, messages []string) (parts []string) {
	for _, message := range messages {
		// With no file handed over, only the end of the run fails this, and the loop meets that next.
		attached, _ := t.attach(ctx, Task{Text: message})
		parts = append(append(parts, attached...), message)
	}
	return parts
}
