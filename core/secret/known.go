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

// MaskAll is for a front end that shows the project or its records to others with
// no model's run to prepare the masker: it adds the stored keys, and searches the project.
func MaskAll(ctx context.Context, s *core.Session) {
	configured, _ := settings.Load(s.Data) // broken settings name no keys
	MaskStored(ctx, s, configured)
	s.Mask.Refresh(mask.Everywhere)
}

// MaskStored teaches the masker every key that can be had without asking,
// so that no provider or site is sent another's.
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
