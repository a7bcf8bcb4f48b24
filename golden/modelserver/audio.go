package modelserver

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"io"
	"net/http"
	"slices"
)

// Heard is the transcript of every recording that is not silent.
const Heard = "Yes, please say hello."

// WAV is a file of 16-bit samples in one channel, at 16 kHz.
func WAV(samples ...int16) []byte {
	size := uint32(2 * len(samples))
	var file bytes.Buffer
	for _, field := range []any{
		[]byte("RIFF"), size + 36, []byte("WAVEfmt "), uint32(16), []uint16{1, 1}, []uint32{16000, 32000}, []uint16{2, 16},
		[]byte("data"), size, samples,
	} {
		_ = binary.Write(&file, binary.LittleEndian, field) // each has a fixed size
	}
	return file.Bytes()
}

// audio adds the two routes for speech. Transcriptions are answered as whisper-server 1.8 does: a failure has
// the status 200, and the text has a space before it and a line break after. Of formats it takes only that of WAV.
func (s *Server) audio(routes *http.ServeMux) {
	routes.HandleFunc("POST /v1/audio/transcriptions", func(w http.ResponseWriter, r *http.Request) {
		answer := object{"error": "no 'file' field in the request"}
		if file, _, err := r.FormFile("file"); err == nil {
			recording, _ := io.ReadAll(file)
			answer = transcribe(recording)
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(answer)
	})
	routes.HandleFunc("POST /v1/audio/speech", func(w http.ResponseWriter, r *http.Request) {
		const longestInput = 4096
		var request struct{ Model, Voice, Input string }
		err := json.NewDecoder(r.Body).Decode(&request)
		if err != nil || request.Model == "" || request.Voice == "" || request.Input == "" || len(request.Input) > longestInput {
			http.Error(w, `{"error":{"message":"model, voice and an input of up to 4096 characters are required"}}`, http.StatusBadRequest)
			return
		}
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.spoken = append(s.spoken, request.Input)
		_, _ = w.Write(WAV(make([]int16, 800)...))
	})
}

func transcribe(recording []byte) object {
	const header = 44
	silence := WAV(make([]int16, max(len(recording)-header, 0)/2)...)
	switch {
	case len(recording) <= header || !bytes.Equal(recording[:header], silence[:header]):
		return object{"error": "failed to read audio data"}
	case bytes.Equal(recording, silence):
		return object{"text": " [BLANK_AUDIO]\n"}
	}
	return object{"text": " " + Heard + "\n"}
}

// Spoken is every text that the server was asked to read aloud.
func (s *Server) Spoken() []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.spoken)
}
