package retrieval

import (
	"context"

	"localagent/core"
	"localagent/core/agent/toolset"
	"localagent/core/fault"
	"localagent/core/picture"
	"localagent/policy"
)

const imageOperation = "file.image"

type imageArgs struct{ Path string }

// ImageOperation reads one of the project's images for a model, and gives a model.Image.
func ImageOperation() core.Operation {
	return core.Define(core.Spec{Name: imageOperation, Internal: true}, describeImage)
}

func describeImage(_ context.Context, s *core.Session, args imageArgs) (*core.Plan, error) {
	if _, withheld := s.Authority().Withholds(toolset.Read); withheld {
		return nil, fault.New(fault.Denied, "Denied: the profile leaves out the tool %s.", toolset.Read).WithHint("Use another profile.")
	}
	action := s.Project.Named(policy.Read, args.Path)
	return &core.Plan{Actions: []policy.Action{action}, Execute: func(_ context.Context, p core.Permit) (core.Result, error) {
		raw, _, err := s.Project.ReadFile(p, action.Target, picture.MaxFile)
		if err != nil {
			return nil, err
		}
		image, err := picture.Prepare(picture.File{Name: action.Target, Data: raw})
		if err != nil {
			return nil, err
		}
		return image, nil
	}}, nil
}
