package document

import (
	"bytes"
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"
	"unicode"

	"localagent/core"
	"localagent/core/document/internal/content"
	"localagent/core/document/internal/typeset"
	"localagent/core/document/internal/xlsx"
	"localagent/core/fault"
	"localagent/core/store"
	"localagent/policy"
)

// MaxSource is the longest text that becomes a document, in bytes.
const MaxSource = 4 << 20

func renderJob() job { return job{"render", "write", "Try a simpler text.", answerRender} }

// Source is what a document is made from.
type Source struct {
	// Text is Markdown, or with Table, CSV or the like. For a workbook, text with no Markdown table is a table too.
	Text  string
	Table bool
}

// FormatFor names the format in which a file is written: docx, pdf, pptx or xlsx.
func FormatFor(name string) (string, error) {
	format := strings.ToLower(strings.TrimPrefix(path.Ext(name), "."))
	if !slices.Contains([]string{"docx", "pdf", "pptx", "xlsx"}, format) {
		return "", fault.New(fault.Usage, "%s is not the name of a document that can be written.", name).
			WithHint("End it in .docx, .pdf, .pptx or .xlsx.")
	}
	return format, nil
}

// Write returns the bytes of a document, in the format that its name says, with notes on what did not carry over.
// It writes no file. The permit must cover reading the name.
func Write(ctx context.Context, s *core.Session, p core.Permit, name string, source Source) (data []byte, notes []string, err error) {
	format, err := FormatFor(name)
	if err != nil {
		return nil, nil, err
	}
	if len(source.Text) > MaxSource {
		return nil, nil, store.TooLarge("The text for "+name, MaxSource)
	}
	request, err := json.Marshal(renderRequest{source, format})
	if err != nil {
		return nil, nil, err
	}
	read := policy.Action{Kind: policy.Read, Target: name}
	answer, err := runChild(ctx, p, read, renderJob(), "The document", request, maxTime)
	if err != nil {
		return nil, nil, err
	}
	var r rendered
	if err := json.Unmarshal([]byte(answer), &r); err != nil {
		return nil, nil, err
	}
	if r.Code != "" {
		return nil, nil, fault.New(r.Code, "%s", r.Message).WithHint("%s", r.Hint)
	}
	if r.HTML == "" {
		return r.Data, r.Notes, nil
	}
	data, err = pandoc(ctx, s, p, read, r.HTML, format)
	if err == nil {
		err = refuseLoss(ctx, p, name, data, r.Words)
	}
	return data, r.Notes, err
}

// refuseLoss reads a document back, since pandoc leaves out what a format has no place for.
func refuseLoss(ctx context.Context, p core.Permit, name string, data []byte, words string) error {
	text, err := AsText(ctx, p, name, data)
	if err != nil {
		return err
	}
	kept := map[string]bool{}
	for _, word := range content.SplitWords(string(text)) {
		kept[word] = true
	}
	for word := range strings.FieldsSeq(words) {
		// A word that changes its style midway comes back as part of a longer one.
		if !kept[word] && !bytes.Contains(text, []byte(word)) {
			return fault.New(fault.Invalid, "The part that says %.40q has no place in this format.", word).
				WithHint("If it is in a table, move that out of its list or quotation.")
		}
		kept[word] = true
	}
	return nil
}

type renderRequest struct {
	Source
	Format string
}

// rendered has the document's Data, or the HTML for pandoc and the Words in it, or the Code of an error.
type rendered struct {
	Data          []byte
	HTML, Words   string
	Notes         []string
	Code          fault.Code
	Message, Hint string
}

// answerRender runs in the child.
func answerRender(data []byte) (string, error) {
	var request renderRequest
	if err := json.Unmarshal(data, &request); err != nil {
		return "", err
	}
	r, err := render(request.Source, request.Format)
	if err != nil {
		wrong := fault.From(err)
		r = rendered{Code: wrong.Code, Message: wrong.Message, Hint: wrong.Hint}
	}
	var answer strings.Builder
	encoder := json.NewEncoder(&answer)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(r)
	return answer.String(), err
}

func render(source Source, format string) (r rendered, err error) {
	blocks, notes, err := parse(source, format)
	if err != nil {
		return r, err
	}
	switch format {
	case "xlsx":
		r.Data, r.Notes, err = xlsx.Write(blocks)
	case "pdf":
		r.Data, err = typeset.PDF(blocks, typeset.SystemFonts())
	case "pptx":
		blocks = content.Slides(blocks)
		fallthrough
	default:
		r.HTML, r.Words = content.HTML(blocks), strings.Join(content.Words(blocks), " ")
	}
	r.Notes = append(notes, r.Notes...)
	return r, err
}

func parse(source Source, format string) (blocks []content.Block, notes []string, err error) {
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(source.Text, "\ufeff"))
	if !source.Table {
		blocks, notes, err = content.FromMarkdown(text)
	}
	hasTable := false
	content.Walk(blocks, func(b content.Block) { hasTable = hasTable || b.Kind == content.Table })
	if source.Table || format == "xlsx" && !hasTable {
		var table content.Block
		table, err = content.FromTable(text)
		blocks, notes = []content.Block{table}, nil
	}
	if err != nil {
		return nil, nil, err
	}
	return blocks, notes, checkText(blocks)
}

// checkText refuses a document with no text, and the characters that no format can hold.
func checkText(blocks []content.Block) error {
	hasText := false
	for _, span := range content.Spans(blocks) {
		hasText = hasText || strings.TrimSpace(span.Text) != ""
		for _, r := range span.Text + span.URL {
			if unicode.IsControl(r) && r != '\n' && r != '\t' || r == '\ufffe' || r == '\uffff' {
				return fault.New(fault.Invalid, "A document cannot hold the control character %U, in %.60q.", r, span.Text).WithHint("Remove it.")
			}
		}
	}
	if !hasText {
		return fault.New(fault.Invalid, "There is no text to make a document of.").WithHint("Give some Markdown, or a table.")
	}
	return nil
}
