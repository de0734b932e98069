package traffic

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/lexicon"
)

// StepKind says how a step leads into a payload.
type StepKind uint8

const (
	// Key is a member of a map.
	Key StepKind = iota
	// Index is one place in a list of plain values.
	Index
	// Element is each object of a list.
	Element
	// Member is each member of a map whose keys name devices.
	Member
	// Tag stays at an object such as {"name": "flow", "value": 3}, and picks it by its name.
	Tag
)

// Step is one step of a path.
type Step struct {
	Kind StepKind
	// Name is the key, the index in digits, or the name of the tag.
	Name string
	// TagKey is the key that holds a tag's name.
	TagKey string
}

// IsLoop reports whether the step needs for_each.
func (s Step) IsLoop() bool { return s.Kind == Element || s.Kind == Member }

// OTTL returns a key or an index as an expression writes it. Other steps give nothing.
func (s Step) OTTL() string {
	switch s.Kind {
	case Key:
		return "[" + strconv.Quote(s.Name) + "]"
	case Index:
		return "[" + s.Name + "]"
	}
	return ""
}

// Path is a place in a payload. The paths of a Survey form one tree, so equal paths are the same pointer.
type Path struct {
	Step
	// Parent is nil for the whole payload.
	Parent *Path
	Words  lexicon.Words
	// Secret says that the name marks a secret. Nothing below such a path is recorded.
	Secret           bool
	identity, unique bool
	children         map[Step]*Path
	units            []*Path
}

// Child returns the path one key further, or nil if no payload had it.
func (p *Path) Child(key string) *Path { return p.children[Step{Name: key}] }

// At returns the path of a place in this list, or nil if no payload had a plain value there.
func (p *Path) At(index int) *Path { return p.children[Step{Kind: Index, Name: strconv.Itoa(index)}] }

// Units returns the keys of this map that may hold a unit.
func (p *Path) Units() []*Path { return p.units }

// IsIdentity reports whether the key may say which device its object is about.
func (p *Path) IsIdentity() bool { return p.identity }

var (
	identityHolders = lexicon.NewSet("device info ids meta metadata header source origin asset sensor node")
	// labelHolders have nothing but identities, as the tags of line protocol do.
	labelHolders = lexicon.NewSet("tags labels")
)

// holdsIdentity reports whether the identities in this map are those of the object around it.
func (p *Path) holdsIdentity() bool {
	return p.Kind == Key && (identityHolders[p.Words.Last()] || labelHolders[p.Name])
}

// Steps returns the paths from the first step to p.
func (p *Path) Steps() []*Path {
	var steps []*Path
	for ; p.Parent != nil; p = p.Parent {
		steps = append(steps, p)
	}
	slices.Reverse(steps)
	return steps
}

// Loop returns the innermost loop on the way to p, or nil.
func (p *Path) Loop() *Path {
	for p != nil && !p.IsLoop() {
		p = p.Parent
	}
	return p
}

// Below returns the OTTL keys that lead from an ancestor to p, such as ["a"][0]. A nil ancestor is the whole payload.
func (p *Path) Below(ancestor *Path) string {
	if p == ancestor || p.Parent == nil {
		return ""
	}
	return p.Parent.Below(ancestor) + p.OTTL()
}

// String returns the path for people to read.
func (p *Path) String() string {
	var names []string
	for _, step := range p.Steps() {
		if step.IsLoop() {
			names = append(names, "*")
		} else {
			names = append(names, step.Name)
		}
	}
	return strings.Join(names, ".")
}

func isLink(text string) bool { return strings.Contains(text, "://") }

// child returns the path one step further, and makes it if need be. It is nil past a limit.
func (s *Survey) child(parent *Path, step Step) *Path {
	if path := parent.children[step]; path != nil {
		return path
	}
	if len(step.Name) > maxKeyLength || !s.reserve(pathSize+2*len(step.Name)) {
		return nil
	}
	step.Name, step.TagKey = strings.Clone(step.Name), strings.Clone(step.TagKey)
	path := &Path{Step: step, Parent: parent, Words: lexicon.Split(step.Name)}
	path.Secret = path.Words.IsSecret() || isLink(step.Name)
	isNamedSo := path.Words.IsIdentity() || labelHolders[parent.Name] && !path.Secret && len(path.Words.Quantities()) == 0
	path.identity = step.Kind == Key && isNamedSo && (parent.Parent == nil || parent.Kind != Key || parent.holdsIdentity())
	path.unique = path.identity && path.Words.IsUniqueIdentity()
	if parent.children == nil {
		parent.children = map[Step]*Path{}
	}
	parent.children[step] = path
	if path.IsUnit() && len(parent.units) < maxUnitKeys {
		parent.units = append(parent.units, path)
	}
	return path
}

// Path returns the path with these steps, or nil past a limit.
func (s *Survey) Path(steps ...Step) *Path {
	path := s.root
	for _, step := range steps {
		if path = s.child(path, step); path == nil {
			break
		}
	}
	return path
}
