package results

import (
	"fmt"
	"slices"
	"strings"

	"localagent/core/fault"
	"localagent/core/present"
	"localagent/core/store"
)

// Side is one model of one run.
type Side struct {
	Name  string `json:"name"`
	Model string `json:"model"`
	Bare  bool   `json:"bare"`
	// Rate is over the tasks that both sides have.
	Rate

	run *Run
}

// LoadSide reads NAME, or NAME:MODEL for a run with several models.
func LoadSide(data *store.Folder, spec, split string) (Side, error) {
	name, model, named := strings.Cut(spec, ":")
	run, err := Load(data, name)
	if err != nil {
		return Side{}, err
	}
	switch models := run.Setup.Models; {
	case !named && len(models) == 1:
		model = models[0]
	case !slices.Contains(models, model):
		return Side{}, fault.New(fault.Usage, "%s does not name one model of the evaluation %s.", spec, run.Name).
			WithHint("Use one of: %s:%s", run.Name, strings.Join(models, ", "+run.Name+":"))
	}
	return Side{Name: run.Name, Model: model, Bare: run.Setup.Bare, run: run}, run.Narrow(split)
}

// Comparison sets B against A, task by task.
type Comparison struct {
	A Side `json:"a"`
	B Side `json:"b"`
	// Difference is B's rate less A's, with its 95% interval.
	Difference float64 `json:"difference"`
	Low        float64 `json:"low"`
	High       float64 `json:"high"`
	// P is that of an exact two-sided sign test on the tasks that B won and lost.
	P    float64  `json:"p"`
	Won  []string `json:"won"`
	Lost []string `json:"lost"`
	// Changed lists the tasks whose content differs between the sides. Unpaired lists those that count on
	// one side only.
	Changed  []string `json:"changed"`
	Unpaired []string `json:"unpaired"`
}

// Compare pairs the tasks that are the same, and that count, on both sides.
func Compare(a, b Side) (*Comparison, error) {
	c := &Comparison{A: a, B: b, Won: []string{}, Lost: []string{}, Changed: []string{}, Unpaired: []string{}}
	onlyInB := map[string]string{}
	for _, task := range b.run.Tasks {
		if _, counts := b.run.score(b.Model, task.Name); counts {
			onlyInB[task.Name] = task.Hash
		}
	}
	var before, after, differences []float64
	for _, task := range a.run.Tasks {
		first, counts := a.run.score(a.Model, task.Name)
		if !counts {
			continue
		}
		hash, shared := onlyInB[task.Name]
		delete(onlyInB, task.Name)
		second, _ := b.run.score(b.Model, task.Name)
		switch {
		case !shared:
			c.Unpaired = append(c.Unpaired, task.Name)
			continue
		case hash != task.Hash:
			c.Changed = append(c.Changed, task.Name)
			continue
		case second > first:
			c.Won = append(c.Won, task.Name)
		case second < first:
			c.Lost = append(c.Lost, task.Name)
		}
		before, after, differences = append(before, first), append(after, second), append(differences, second-first)
	}
	for _, task := range b.run.Tasks {
		if _, left := onlyInB[task.Name]; left {
			c.Unpaired = append(c.Unpaired, task.Name)
		}
	}
	if len(differences) == 0 {
		return nil, fault.New(fault.Usage, "%s and %s have no judged task in common.", a.Name, b.Name).
			WithHint("Run both on the same tasks. One that was edited in between counts as another.")
	}
	c.A.Rate, c.B.Rate, c.P = wilson(before), wilson(after), signTest(len(c.Won), len(c.Lost))
	c.Difference, c.Low, c.High = pairedInterval(differences)
	return c, nil
}

// Text is the comparison, with what can be concluded from it.
func (c *Comparison) Text() string {
	rows := [][]string{{"", "Evaluation", "Model", "Passed", "Rate (95% interval)"}}
	for i, side := range []Side{c.A, c.B} {
		if side.Bare {
			side.Model += ", bare"
		}
		rows = append(rows, []string{"AB"[i : i+1], side.Name, side.Model, side.count(), side.interval()})
	}
	verdict := "That could be chance."
	if c.P < 0.05 && len(c.Won) > len(c.Lost) {
		verdict = "B is better."
	} else if c.P < 0.05 {
		verdict = "A is better."
	}
	text := present.Table(rows) +
		fmt.Sprintf("\nB less A: %+.0f points (95%% interval %+.0f to %+.0f) over %s.\nB won %d and lost %d; exact sign test, p = %.2g. %s\n",
			100*c.Difference, 100*c.Low, 100*c.High, present.Counted(c.A.Tasks, "paired task"), len(c.Won), len(c.Lost), c.P, verdict)
	for i, names := range [][]string{c.Won, c.Lost, c.Changed} {
		if len(names) > 0 {
			text += "\n" + []string{"B won:", "B lost:", "Left out, since the task was edited in between:"}[i] +
				"\n  " + strings.Join(names, "\n  ") + "\n"
		}
	}
	if len(c.Unpaired) > 0 {
		text += "\nLeft out, since only one side has a result: " + present.Counted(len(c.Unpaired), "task") + ".\n"
	}
	return text
}
