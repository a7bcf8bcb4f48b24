package secret

import (
	"context"
	"os"
	"strings"
	"time"

	"localagent/core"
	"localagent/core/mask"
	"localagent/core/settings"
)

// MaskAll teaches the masker the stored keys and the project's credentials. A run does this itself;
// front ends that show the project without a run call this.
func MaskAll(ctx context.Context, s *core.Session) {
	configured, _ := settings.Load(s.Data) // broken settings name no keys
	MaskStored(ctx, s, configured)
	s.Mask.Refresh(mask.Everywhere)
}

// MaskStored teaches the masker every key that can be read without a prompt, so that one provider's
// key is never sent to another.
func MaskStored(ctx context.Context, s *core.Session, configured settings.Settings) {
	if s.Mask == nil {
		return
	}
	for _, provider := range configured.Providers {
		s.Mask.Add(strings.TrimSpace(os.Getenv(provider.KeyEnv)))
	}
	vault := Open(s.Data, nil)
	entries, _ := vault.List()
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	for _, entry := range entries {
		if value, found, _ := vault.Get(ctx, entry.Name); found {
			s.Mask.Add(value)
		}
	}
}
