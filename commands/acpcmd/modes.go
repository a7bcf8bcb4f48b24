package acpcmd

import (
	"context"
	"slices"

	"github.com/coder/acp-go-sdk"

	"localagent/core/fault"
)

const (
	modeAsk      = "ask"
	modeReadOnly = "read-only"
	modeSandbox  = "sandbox"

	// modeOption is the id of the mode among a session's options, which newer editors use in place of its modes.
	modeOption = "mode"
)

func modes() []acp.SessionMode {
	return []acp.SessionMode{
		{Id: modeAsk, Name: "Ask", Description: new("Ask before each edit and command.")},
		{Id: modeReadOnly, Name: "Read-only", Description: new("Read and answer. Every edit and command is denied.")},
		{Id: modeSandbox, Name: "Sandbox", Description: new("Work in a private copy, and ask about one change at the end.")},
	}
}

func checkMode(id string) error {
	if slices.ContainsFunc(modes(), func(mode acp.SessionMode) bool { return string(mode.Id) == id }) {
		return nil
	}
	return fault.New(fault.Usage, "There is no mode %.40q.", id).WithHint("Use %s, %s or %s.", modeAsk, modeReadOnly, modeSandbox)
}

func modeState(current string) *acp.SessionModeState {
	return &acp.SessionModeState{AvailableModes: modes(), CurrentModeId: acp.SessionModeId(current)}
}

func configOptions(current string) []acp.SessionConfigOption {
	var values acp.SessionConfigSelectOptionsUngrouped
	for _, mode := range modes() {
		value := acp.SessionConfigValueId(mode.Id)
		values = append(values, acp.SessionConfigSelectOption{Value: value, Name: mode.Name, Description: mode.Description})
	}
	option := acp.NewSessionConfigOptionSelect(acp.SessionConfigValueId(current), acp.SessionConfigSelectOptions{Ungrouped: &values})
	option.Select.Id, option.Select.Name, option.Select.Category = modeOption, "Mode", new(acp.SessionConfigOptionCategoryMode)
	return []acp.SessionConfigOption{option}
}

// SetSessionMode takes effect with the next prompt.
func (s *server) SetSessionMode(_ context.Context, request acp.SetSessionModeRequest) (acp.SetSessionModeResponse, error) {
	return acp.SetSessionModeResponse{}, requestError(s.setMode(request.SessionId, string(request.ModeId)))
}

// SetSessionConfigOption is SetSessionMode in the protocol's newer form.
func (s *server) SetSessionConfigOption(
	_ context.Context, request acp.SetSessionConfigOptionRequest,
) (response acp.SetSessionConfigOptionResponse, _ error) {
	chosen := request.ValueId
	if chosen == nil || chosen.ConfigId != modeOption {
		return response, requestError(fault.New(fault.Usage, "The only option is %s.", modeOption).
			WithHint("Give the others on the command line: localagent acp --help"))
	}
	response.ConfigOptions = configOptions(string(chosen.Value))
	return response, requestError(s.setMode(chosen.SessionId, string(chosen.Value)))
}

func (s *server) setMode(id acp.SessionId, mode string) error {
	if err := checkMode(mode); err != nil {
		return err
	}
	ss, err := s.find(id)
	if err != nil {
		return err
	}
	ss.modeMu.Lock()
	defer ss.modeMu.Unlock()
	ss.mode = mode
	// The editor would show the new mode while the turn went on under the old one.
	if mode == modeReadOnly && ss.promptMode != modeReadOnly {
		ss.cancelPrompt()
	}
	return nil
}
