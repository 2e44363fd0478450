package streaming

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// settings reads typed values from properties, and gathers what is wrong with them.
type settings struct {
	Properties
	err error
}

func (s *settings) refuse(name, why string) {
	s.err = errors.Join(s.err, fmt.Errorf("%s=%s: %s", name, s.Properties[name], why))
}

func (s *settings) text(name, fallback string) string {
	if value, ok := s.Properties[name]; ok {
		return value
	}
	return fallback
}

func (s *settings) separator(name string) []byte {
	value := s.text(name, "\t")
	if value == "" {
		s.refuse(name, "a separator cannot be empty")
	}
	return []byte(value)
}

func (s *settings) number(name string, fallback, least int64) int64 {
	value, ok := s.Properties[name]
	if !ok {
		return fallback
	}
	n, err := strconv.ParseInt(strings.TrimSpace(value), 10, 64)
	if err != nil || n < least {
		s.refuse(name, fmt.Sprintf("it must be a whole number, at least %d", least))
		return fallback
	}
	return n
}

// bytes is a number that may end in k, m or g.
func (s *settings) bytes(name string, fallback int64) int64 {
	value := strings.ToLower(strings.TrimSpace(s.Properties[name]))
	for i, unit := range []string{"k", "m", "g"} {
		if n, err := strconv.ParseInt(strings.TrimSuffix(value, unit), 10, 32); err == nil && n > 0 && strings.HasSuffix(value, unit) {
			return n << (10 * (i + 1))
		}
	}
	return s.number(name, fallback, 1)
}

// flag falls back on any word but true and false, as Hadoop does.
func (s *settings) flag(name string, fallback bool) bool {
	switch strings.ToLower(strings.TrimSpace(s.Properties[name])) {
	case "true":
		return true
	case "false":
		return false
	}
	return fallback
}

// class returns which of Hadoop's stock classes a property names, by default the first.
func (s *settings) class(name string, supported ...string) string {
	value := strings.TrimSpace(s.Properties[name])
	if value == "" {
		return supported[0]
	}
	if simple := stockName(value); slices.Contains(supported, simple) {
		return simple
	}
	s.refuse(name, "Quern runs no Java; the classes that it stands in for here are "+strings.Join(supported, ", "))
	return supported[0]
}

// stockName strips the package from the name of one of Hadoop's own classes.
func stockName(class string) string {
	if strings.HasPrefix(class, "org.apache.hadoop.") {
		return class[strings.LastIndexByte(class, '.')+1:]
	}
	return class
}
