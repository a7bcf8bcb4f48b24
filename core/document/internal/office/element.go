package office

import (
	"encoding/xml"
	"errors"
	"io"
	"strconv"
)

const maxDepth = 256

// element is XML without its namespaces, which differ between the strict and the usual form of a file.
// Its methods take nil for an element that is not there.
type element struct {
	name     string
	attrs    []xml.Attr
	children []*element
	data     []byte
}

func parse(decoder *xml.Decoder, take func(*element) bool) (*element, error) {
	open := []*element{{}}
	for {
		token, err := decoder.Token()
		top := open[len(open)-1]
		if errors.Is(err, io.EOF) && len(top.children) > 0 {
			return top.children[0], nil
		} else if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			if len(open) > maxDepth {
				return nil, errors.New("it is nested too deeply")
			}
			open = append(open, &element{name: token.Name.Local, attrs: token.Attr})
		case xml.CharData:
			top.data = append(top.data, token...)
		case xml.EndElement:
			open = open[:len(open)-1]
			parent := open[len(open)-1]
			if top.name == "AlternateContent" {
				parent.children = append(parent.children, top.firstAlternative()...)
			} else if take == nil || !take(top) {
				parent.children = append(parent.children, top)
			}
		}
	}
}

// firstAlternative picks one of the ways in which a file says the same thing to newer and older programs.
func (e *element) firstAlternative() []*element {
	for _, alternative := range e.children {
		if len(alternative.children) > 0 {
			return alternative.children
		}
	}
	return nil
}

func (e *element) attributes() []xml.Attr {
	if e == nil {
		return nil
	}
	return e.attrs
}

func (e *element) attr(name string) string {
	for _, a := range e.attributes() {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func (e *element) number(name string) int {
	n, _ := strconv.Atoi(e.attr(name))
	return n
}

func (e *element) is(name string) bool { return e.attr(name) == "1" || e.attr(name) == "true" }

// on reads a switch of Word's, which is on by being there unless its value says otherwise.
func (e *element) on() bool {
	return e != nil && (e.attr("val") == "" || e.attr("val") == "on" || e.is("val"))
}

func (e *element) text() string {
	if e == nil {
		return ""
	}
	return string(e.data)
}

// child follows a path of names.
func (e *element) child(names ...string) *element {
	if e == nil || len(names) == 0 {
		return e
	}
	for _, c := range e.children {
		if c.name == names[0] {
			return c.child(names[1:]...)
		}
	}
	return nil
}

// all lists the elements of a name at any depth, but not those within one another.
func (e *element) all(name string) (found []*element) {
	if e == nil {
		return nil
	}
	for _, c := range e.children {
		if c.name == name {
			found = append(found, c)
		} else {
			found = append(found, c.all(name)...)
		}
	}
	return found
}

// find is the first of all.
func (e *element) find(name string) *element {
	if found := e.all(name); found != nil {
		return found[0]
	}
	return nil
}
