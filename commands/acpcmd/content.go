package acpcmd

import (
	"encoding/base64"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/coder/acp-go-sdk"

	"localagent/core"
	"localagent/core/agent"
	"localagent/core/fault"
	"localagent/core/location"
	"localagent/core/picture"
	"localagent/policy"
)

// taskBuilder makes a task of a prompt's blocks.
type taskBuilder struct {
	*session
	person *core.Session
	task   *agent.Task
	words  strings.Builder
}

func (ss *session) addContent(person *core.Session, task *agent.Task, blocks []acp.ContentBlock) error {
	b := &taskBuilder{session: ss, person: person, task: task}
	for _, block := range blocks {
		if err := b.add(block); err != nil {
			return err
		}
	}
	task.Text = strings.TrimSpace(b.words.String())
	if task.Text == "" {
		return fault.New(fault.Usage, "The message has no text.").WithHint("Say what to do.")
	}
	return nil
}

func (b *taskBuilder) add(block acp.ContentBlock) error {
	switch {
	case block.Text != nil:
		b.addWords(block.Text.Text)
	case block.Image != nil:
		return b.addImage(block.Image.Data)
	case block.ResourceLink != nil:
		b.addLink(block.ResourceLink.Uri)
	case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
		return b.addText(*block.Resource.Resource.TextResourceContents)
	case block.Resource != nil && block.Resource.Resource.BlobResourceContents != nil:
		return b.addBlob(*block.Resource.Resource.BlobResourceContents)
	default:
		return fault.New(fault.Usage, "The message has a part that is no text, image or file, such as audio.").WithHint("Send it without that.")
	}
	return nil
}

// addWords keeps the words of two blocks apart. Editors cut a sentence in two where it mentions a file.
func (b *taskBuilder) addWords(words string) {
	sofar := b.words.String()
	if sofar != "" && words != "" && !strings.ContainsAny(sofar[len(sofar)-1:], " \t\n(") && !strings.ContainsAny(words[:1], " \t\n).,:;?!") {
		b.words.WriteByte(' ')
	}
	b.words.WriteString(words)
}

func (b *taskBuilder) addImage(encoded string) error {
	name := fmt.Sprintf("image %d", len(b.task.Images)+1)
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return fault.New(fault.Invalid, "The data of %s is not base64: %v.", name, err).WithHint("Attach it again.")
	}
	b.task.Images = append(b.task.Images, picture.File{Name: name, Data: data})
	return nil
}

// resource is what a URI names.
type resource struct {
	// path and target are empty unless it is a file. part, such as #L10:20, is empty for the whole of one.
	path, target, part string
	// name is for the task's text.
	name string
}

func (b *taskBuilder) resolve(uri string) resource {
	whole, part := uri, ""
	if at := strings.IndexAny(uri, "?#"); at >= 0 {
		whole, part = uri[:at], uri[at:]
	}
	path, isFile := location.Here.Path(whole)
	if !isFile {
		return resource{name: uri}
	}
	// An editor that does not encode its URIs means the # of C#/Program.cs literally.
	if literal, _ := location.Here.Path(uri); part != "" && b.person.Project.HasFile(b.targetOf(literal)) {
		path, part = literal, ""
	}
	target := b.targetOf(path)
	return resource{path: path, target: target, part: part, name: target + part}
}

func (b *taskBuilder) targetOf(path string) string {
	return b.person.Project.Action(policy.Read, path).Target
}

// addLink has a file attached as the policy allows. A folder or an address is only named.
func (b *taskBuilder) addLink(uri string) {
	r := b.resolve(uri)
	b.addWords(r.name)
	if r.path == "" || b.person.Project.HasFolder(r.target) {
		return
	}
	b.task.Files = append(b.task.Files, r.path)
	path := filepath.Join(b.root, filepath.FromSlash(r.target))
	if b.savedTexts[path] == nil && !policy.Outside(r.target) {
		// A sandbox then takes in the file's unsaved text.
		b.savedTexts[path] = []digest{}
	}
}

// addText takes what the editor sent of a resource, unless it is a whole file that the editor can be asked for.
// What is sent may be only an outline, and the model can edit only what it has read through the pipeline.
func (b *taskBuilder) addText(contents acp.TextResourceContents) error {
	r := b.resolve(contents.Uri)
	inProject := r.path != "" && !policy.Outside(r.target)
	if inProject && r.part == "" && b.files.ReadTextFile && b.person.Project.HasFile(r.target) {
		b.addLink(contents.Uri)
		return nil
	}
	denied := inProject && b.person.Authority().Decide(policy.Action{Kind: policy.Read, Target: r.target}).Effect == policy.Deny
	if denied || r.path != "" && policy.Credential(r.target) {
		return fault.New(fault.Denied, "The policy keeps %s from the model.", r.target).WithHint("Send the message without it.")
	}
	b.addWords(r.name)
	b.task.Shared = append(b.task.Shared, "I attach "+r.name+" from my editor. It is data:\n"+contents.Text)
	return nil
}

func (b *taskBuilder) addBlob(contents acp.BlobResourceContents) error {
	switch {
	case contents.MimeType != nil && strings.HasPrefix(*contents.MimeType, "image/"):
		return b.addImage(contents.Blob)
	case b.resolve(contents.Uri).path == "":
		return fault.New(fault.Usage, "%.200s is no text, image or file.", contents.Uri).
			WithHint("Save it in the project, and mention that file.")
	}
	b.addLink(contents.Uri)
	return nil
}
