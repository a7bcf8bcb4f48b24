package backend

import "testing"

func TestASizeIsReadFromAModelsName(t *testing.T) {
	for name, want := range map[string]int64{
		"qwen2.5-coder:1.5b": 1.5e9, "Qwen/Qwen3-30B-A3B": 30e9, `C:\2b\Llama-3.2-3B.gguf`: 3e9, "mixtral-8x7b": 0, "gpt-4o": 0, "x-infb": 0, "b": 0,
		"SmolLM2-360M-Instruct": 360e6, "Qwen2.5-Coder-1.5B.Q4_K_M.gguf": 1.5e9, "glm-4-chat-1m": 0, "Qwen2.5-7B-1M": 7e9, "model.gguf": 0,
	} {
		if got := parametersIn(name); got != want {
			t.Errorf("%s: %d, want %d", name, got, want)
		}
	}
}
