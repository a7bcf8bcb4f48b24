package modelserver

import "net/http"

// describe adds what each kind of server says about itself and its models.
func (s *Server) describe(routes *http.ServeMux) {
	fixed := func(pattern string, body object) {
		routes.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) { answer(w, http.StatusOK, body) })
	}
	capabilities := []string{"completion", "tools"}
	if s.noTools {
		capabilities = capabilities[:1]
	}
	if s.vision {
		capabilities = append(capabilities, "vision")
	}
	fixed("POST /api/show", object{
		"capabilities": capabilities,
		"model_info":   object{"general.architecture": "llama", "llama.context_length": s.window},
	})
	fixed("GET /api/tags", object{"models": []object{{"name": Model, "model": Model, "size": 1 << 20}}})
	// Like a llama.cpp that lacks --jinja, it owns up to having no tools only when sent some.
	fixed("GET /props", object{"default_generation_settings": object{"n_ctx": s.window}, "total_slots": s.slots})
	listed := object{"id": Model, "object": "model", "max_model_len": s.window, "max_input_tokens": s.window}
	fixed("GET /v1/models", object{"object": "list", "data": []object{listed}})
	fixed("GET /v1/models/", listed)
	routes.HandleFunc("POST /api/pull", func(w http.ResponseWriter, _ *http.Request) {
		out := &stream{w: w}
		out.line(object{"status": "pulling manifest"})
		for _, completed := range []int{0, 1 << 19, 1 << 20} {
			out.line(object{"status": "pulling 5c0ffee5c0de", "completed": completed, "total": 1 << 20})
		}
		out.line(object{"status": "success"})
	})
}
