package lsp

import (
	"cmp"
	"encoding/json"
	"slices"

	"go.lsp.dev/protocol"

	"localagent/core/location"
	"localagent/lsp/internal/document"
)

// client is what an editor can do.
type client struct {
	// rich clients get the notifications that start with localagent/.
	rich                                          bool
	progress, showsDocuments, refreshesCodeLenses bool
	// Without these, an edit names no version and a code action is a bare command.
	versionedEdits, actionLiterals bool
}

type workspaceFolder struct{ URI string }

type initializeParams struct {
	RootURI, RootPath     string
	WorkspaceFolders      []workspaceFolder
	InitializationOptions json.RawMessage
	Capabilities          json.RawMessage
}

type capabilities struct {
	General struct{ PositionEncodings []document.Encoding }
	Window  struct {
		WorkDoneProgress bool
		ShowDocument     struct{ Support bool }
	}
	Workspace struct {
		CodeLens      struct{ RefreshSupport bool }
		WorkspaceEdit struct {
			DocumentChanges    bool
			ResourceOperations []string
		}
	}
	TextDocument struct {
		CodeAction struct{ CodeActionLiteralSupport any }
	}
}

func (s *server) initialize(params initializeParams) any {
	var can capabilities
	var options struct{ Rich bool }
	// What has an unexpected form, such as Lua's [] for {}, counts as not given.
	_ = json.Unmarshal(params.Capabilities, &can)
	_ = json.Unmarshal(params.InitializationOptions, &options)
	edits := can.Workspace.WorkspaceEdit
	s.client = client{
		rich: options.Rich, progress: can.Window.WorkDoneProgress, showsDocuments: can.Window.ShowDocument.Support,
		refreshesCodeLenses: can.Workspace.CodeLens.RefreshSupport,
		versionedEdits:      edits.DocumentChanges || len(edits.ResourceOperations) > 0,
		actionLiterals:      can.TextDocument.CodeAction.CodeActionLiteralSupport != nil,
	}
	var codeActions any = true
	if s.client.actionLiterals {
		codeActions = object{"codeActionKinds": []protocol.CodeActionKind{protocol.CodeActionKindQuickFix, protocol.CodeActionKindRefactor}}
	}

	encoding := document.UTF16
	supported := func(e document.Encoding) bool { return e == document.UTF8 || e == document.UTF16 }
	if at := slices.IndexFunc(can.General.PositionEncodings, supported); at >= 0 {
		encoding = can.General.PositionEncodings[at]
	}
	s.documents = document.NewStore(encoding)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.addFolders(params.WorkspaceFolders)
	if len(s.folders) == 0 {
		s.addFolders([]workspaceFolder{{cmp.Or(params.RootURI, location.Here.URI(params.RootPath))}})
	}
	s.initialized = true
	return object{
		"serverInfo": object{"name": "localagent", "version": s.Version},
		"capabilities": object{
			"positionEncoding":       encoding,
			"textDocumentSync":       object{"openClose": true, "change": protocol.TextDocumentSyncKindIncremental, "save": true},
			"codeActionProvider":     codeActions,
			"codeLensProvider":       object{},
			"completionProvider":     object{},
			"hoverProvider":          true,
			"executeCommandProvider": object{"commands": commandNames(), "workDoneProgress": true},
			"workspace":              object{"workspaceFolders": object{"supported": true, "changeNotifications": true}},
		},
	}
}
