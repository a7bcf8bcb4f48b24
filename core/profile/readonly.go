package profile

import "localagent/policy"

// ReadOnly is the narrowing that leaves a session nothing but reading.
func ReadOnly() policy.Layer {
	layer := policy.Layer{Name: "--read-only", ReadOnly: true}
	for _, kind := range []policy.Kind{policy.Write, policy.Delete, policy.Command, policy.GitCheckpoint,
		policy.MemoryWrite, policy.MemorySuggest, policy.Automation, policy.Exec, policy.Sandbox, policy.Peer} {
		layer.Rules = append(layer.Rules, policy.Rule{ID: "read-only", Kind: kind, Effect: policy.Deny, Reason: "This run is read-only."})
	}
	return layer
}
