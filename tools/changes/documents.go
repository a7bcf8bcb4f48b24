package changes

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"localagent/core"
	"localagent/core/diff"
	"localagent/core/document"
	"localagent/core/fault"
	"localagent/policy"
	"localagent/tools/changes/internal/archive"
	"localagent/tools/internal/edit"
)

// maxDocumentsShown bounds the documents of one change that are shown as text, since each takes a process.
const maxDocumentsShown = 10

// Document is the argument of write_document.
type Document struct {
	Path    string `json:"path" is:"path" help:"ends in .docx, .pdf, .pptx or .xlsx"`
	Content string `json:"content" help:"Markdown; a heading starts a slide, and a table becomes a sheet"`
	Table   bool   `json:"table,omitempty" help:"content is CSV" for:"large"`
}

func documentTool() core.Operation {
	return core.Define(core.Spec{
		Name: "write_document", Summary: "Make a Word, PDF, PowerPoint or Excel file from Markdown or a table.",
		Tool: core.OptionalTool, Kind: policy.Document,
		Available: func(s *core.Session) bool { return !s.Authority().WhollyDenies(policy.Write) },
	}, describeDocument)
}

func describeDocument(ctx context.Context, s *core.Session, args Document) (*core.Plan, error) {
	format, err := document.FormatFor(args.Path)
	if err != nil {
		return nil, err
	}
	asked, err := rewriting(s, args.Path, []string{args.Content}, func(d *draft, f *file, raw []byte, sent []string) (edit.Result, error) {
		if err := d.refuseUnseenDocument(ctx, f, raw); err != nil {
			return edit.Result{}, err
		}
		data, notes, err := document.Write(ctx, s, d.permit, f.path, document.Source{Text: sent[0], Table: args.Table})
		for _, note := range notes {
			d.warnings = append(d.warnings, f.path+": "+note)
		}
		if len(raw) > 0 {
			d.warnings = append(d.warnings, f.path+" is replaced whole. Any layout, pictures and formulas in it are lost.")
		}
		return edit.Result{Bytes: data}, err
	})
	if err != nil {
		return nil, err
	}
	plan, err := planChange(s, []request{asked})
	if err == nil {
		plan.Actions = append(plan.Actions, policy.Action{Kind: policy.Document, Target: format})
	}
	return plan, err
}

// refuseUnseenDocument is refuseUnseen for a file that a model reads as other text than it holds.
func (d *draft) refuseUnseenDocument(ctx context.Context, f *file, raw []byte) error {
	if d.session.Seen == nil || len(raw) == 0 {
		return nil
	}
	plain, err := document.AsText(ctx, d.permit, f.path, raw)
	if err != nil {
		return fault.From(err).WithHint("It was not replaced. Use another name.")
	}
	content := asModelSees(d.session, f.path, plain)
	if d.session.Seen.Unseen(f.path, content) == nil {
		return nil
	}
	return d.showUnseen(f.path, content, "The document has text that you have not seen, so it was not replaced.",
		"Use another name, or write_document again with all that should stay.")
}

// refuseTextAsDocument keeps a model from making a file that no program will open.
func refuseTextAsDocument(name string) error {
	if format, err := document.FormatFor(name); err != nil || format == "pdf" {
		return nil // a PDF can be written as text
	}
	return fault.New(fault.Invalid, "Text in a file of this name would not open.").
		WithHint("Use write_document, which the user turns on with: localagent policy add allow document")
}

// withDocumentsAsText gives the text of the documents among files in place of their bytes, and lists those files.
// One that cannot be read stays as it is, and so is shown as binary.
func withDocumentsAsText(ctx context.Context, p core.Permit, files []archive.File, content contents) (contents, []archive.Name) {
	texts, tried := map[string][]byte{}, 0
	var names []archive.Name
	for _, f := range files {
		if tried == maxDocumentsShown || !document.MayBe(string(f.Path)) || f.IsOpaque() || f.Before.SameContent(f.After) {
			continue
		}
		tried++
		// The bytes are the archive's, so the right to read that is enough.
		action := policy.Action{Kind: policy.Read, Target: string(f.Path)}
		if !p.Covers(action.Kind, action.Target) {
			action = onRecords(policy.StateRead)[0]
		}
		for _, version := range []*archive.Version{f.Before, f.After} {
			if version == nil {
				continue
			}
			raw, err := content(version.Hash)
			// A PDF that was typed as text is shown as typed, or its pages would hide any script in it.
			if err != nil || document.Kind(string(f.Path), raw) == "" || utf8.Valid(raw) {
				continue
			}
			names = append(names, f.Path)
			if text, err := document.Text(ctx, p, action, string(f.Path), raw); err == nil {
				texts[version.Hash] = []byte(text)
			}
		}
	}
	return func(hash string) ([]byte, error) {
		if text, isDocument := texts[hash]; isDocument {
			return text, nil
		}
		return content(hash)
	}, names
}

// compareLegibly is compareAll for someone to read. It also returns the contents that the diffs are of.
func compareLegibly(ctx context.Context, p core.Permit, files []archive.File, content contents) ([]diff.File, contents, error) {
	legible, documents := withDocumentsAsText(ctx, p, files, content)
	shown, err := compareAll(files, legible)
	for i, file := range shown {
		if slices.Contains(documents, archive.Name(file.Path)) && len(file.Hunks) > 0 {
			shown[i].Binary, shown[i].Note = true, strings.TrimSpace("This is the document's text. "+file.Note)
		}
	}
	return shown, legible, err
}

func wholeOnly() error {
	return fault.New(fault.Invalid, "A document cannot be edited here, or taken in part.").WithHint("Take or leave it as a whole.")
}
