package main

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// contains is a check that an answer holds each of the texts.
func contains(texts ...string) func([]byte) error {
	return func(answer []byte) error {
		for _, text := range texts {
			if !bytes.Contains(answer, []byte(text)) {
				return fmt.Errorf("the answer lacks %s", text)
			}
		}
		return nil
	}
}

// decoded is a check that reads a JSON answer as a T and asks right about it.
func decoded[T any](right func(T) bool) func([]byte) error {
	return func(answer []byte) error {
		var value T
		if err := json.Unmarshal(answer, &value); err != nil {
			return err
		}
		if !right(value) {
			return errWrongAnswer
		}
		return nil
	}
}

// counts is a check that an answer holds a text so many times.
func counts(text string, want int) func([]byte) error {
	return func(answer []byte) error {
		if got := bytes.Count(answer, []byte(text)); got != want {
			return fmt.Errorf("the answer has %s %d times, not %d", text, got, want)
		}
		return nil
	}
}

// isEmpty is the check of a route whose status is its whole answer.
func isEmpty(answer []byte) error {
	if len(answer) > 0 {
		return errWrongAnswer
	}
	return nil
}
