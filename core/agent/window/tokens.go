package window

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"localagent/core/model"
)

// Tokens estimates on the high side: three bytes of code, or one other letter.
func Tokens(text string) int {
	ascii := 0
	// Every step weighs the whole conversation, so plain text goes eight bytes at a time.
	for ascii+8 <= len(text) && binary.LittleEndian.Uint64([]byte(text[ascii:ascii+8]))&0x8080808080808080 == 0 {
		ascii += 8
	}
	others := 0
	for _, r := range text[ascii:] {
		if r < utf8.RuneSelf {
			ascii++
		} else {
			others++
		}
	}
	return (ascii+2)/3 + others
}

// ImageTokens estimates images as Claude and Qwen count them. Models that give every image one size start at 256.
func ImageTokens(images []model.Image) (total int) {
	const pixelsPerToken, least = 750, 256
	for _, image := range images {
		total += max(image.Width*image.Height/pixelsPerToken, least)
	}
	return total
}

// MessageTokens estimates messages, with their framing.
func MessageTokens(messages []model.Message) (total int) {
	const framing = 6
	for _, message := range messages {
		total += framing + Tokens(message.Content) + Tokens(message.Reasoning) + ImageTokens(message.Images)
		for _, call := range message.Calls {
			total += framing + Tokens(call.Name) + Tokens(call.Arguments)
		}
	}
	return total
}

// RequestTokens estimates a request, with its tools.
func RequestTokens(request model.Request) int {
	total := MessageTokens(request.Messages)
	for _, tool := range request.Tools {
		total += Tokens(tool.Name + tool.Description + string(tool.Parameters))
	}
	return total
}

// Share is the most that one of several texts may take of a budget. What the short
// ones leave goes to the long ones.
func Share(budget int, sizes []int) int {
	for i, size := range slices.Sorted(slices.Values(sizes)) {
		if even := budget / (len(sizes) - i); size > even {
			return even
		}
		budget -= size
	}
	return math.MaxInt
}

// Clip cuts the middle out of text that is over its budget, and says so.
func Clip(text string, budget int) string {
	size := Tokens(text)
	if size <= budget {
		return text
	}
	const noteTokens = 40
	keep := int(float64(len(text)) * float64(max(budget-noteTokens, 0)) / float64(size))
	head, tail := text[:keep*3/4], text[len(text)-keep/4:]
	if end := strings.LastIndexByte(head, '\n'); end > len(head)/2 {
		head = head[:end]
	}
	if start := strings.IndexByte(tail, '\n'); start >= 0 && start < len(tail)/2 {
		tail = tail[start+1:]
	}
	const cut = "%s\n[Truncated: %d bytes were cut here to fit the context. Ask for a smaller part to see them.]\n%s"
	return strings.ToValidUTF8(fmt.Sprintf(cut, head, len(text)-len(head)-len(tail), tail), "")
}

// Shorten is text without its line breaks, cut to a number of characters.
func Shorten(text string, most int) string {
	text = strings.Join(strings.Fields(text), " ")
	if len(fmt.Sprintf("%.*s", most, text)) < len(text) {
		return fmt.Sprintf("%.*s...", max(most-len("..."), 0), text)
	}
	return text
}
