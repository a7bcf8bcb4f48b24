package console

import "strings"

// Block is a stretch of an answer: prose, or the inside of a code fence.
type Block struct {
	Text string
	Code bool
}

// Blocks splits an answer at its fences. A fence that is still open reaches to the end.
func Blocks(answer string) (blocks []Block) {
	var held strings.Builder
	fence := 0
	end := func() {
		if strings.TrimSpace(held.String()) != "" {
			blocks = append(blocks, Block{held.String(), fence > 0})
		}
		held.Reset()
	}
	for line := range strings.Lines(answer) {
		trimmed := strings.TrimSpace(line)
		rest := strings.TrimLeft(trimmed, "`")
		switch ticks := len(trimmed) - len(rest); {
		// Only a language's name may follow, so that no other words are lost with the fence.
		case fence == 0 && ticks >= 3 && !strings.ContainsAny(rest, "` "):
			end()
			fence = ticks
		case fence > 0 && ticks >= fence && rest == "":
			end()
			fence = 0
		default:
			held.WriteString(line)
		}
	}
	end()
	return blocks
}
