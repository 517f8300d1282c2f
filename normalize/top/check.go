package top

import "github.com/saltgate/saltgate/normalize/value"

// Check reads the data of one top file by the rules of Read and Match, and gives the first fault, an *Error, that
// some minion would meet. It needs no minion, so it does not try the targets themselves: target.Parse checks those.
func Check(data any, settings Settings) error {
	read, err := Read(oneFile{data}, settings)
	if err != nil {
		return err
	}
	for _, entry := range read.Entries {
		if err := entry.firstFault(); err != nil {
			return err
		}
	}
	return nil
}

// firstFault also looks into the subfilters.
func (e *Entry) firstFault() error {
	if err := e.fault(); err != nil {
		return err
	}
	for _, item := range e.Items {
		if item.Subfilter == nil {
			continue
		}
		if err := item.Subfilter.firstFault(); err != nil {
			return err
		}
	}
	return nil
}

// oneFile is a file server that has nothing but the top file of base, which may speak for every environment.
type oneFile struct{ data any }

func (oneFile) Envs() ([]string, error) { return []string{"base"}, nil }

func (oneFile) Paths(string) ([]string, error) { return nil, nil }

func (o oneFile) Render(file File) (any, error) {
	if file.Saltenv != "base" {
		return value.NewMap(), nil
	}
	return o.data, nil
}
