// Package config reads the settings of a site and of a user.
package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/whypend/whypend/cluster/units"
	"github.com/whypend/whypend/repl/internal/arg"
	"github.com/whypend/whypend/scenarios/source"
)

// A Config is the settings in force. The zero Config is that of no file.
type Config struct {
	Source       string         // the snapshot that the site shares
	MaxAge       *time.Duration // of a snapshot that is used in place of a new one; nil for the defaults
	NeverSuggest []string       // queues
}

const (
	siteFile = "/etc/whypend.yaml"
	variable = "WHYPEND_CONFIG"
)

// Load reads the site's file and then the user's, whose keys replace the site's.
// The file that WHYPEND_CONFIG names replaces both, and must exist.
func Load() (c Config, err error) {
	if path := os.Getenv(variable); path != "" {
		err = c.read(path)
		return c, err
	}
	paths := []string{siteFile}
	if folder, err := os.UserConfigDir(); err == nil {
		paths = append(paths, filepath.Join(folder, "whypend", "config.yaml"))
	}
	for _, path := range paths {
		if _, missing := os.Stat(path); errors.Is(missing, fs.ErrNotExist) || errors.Is(missing, fs.ErrPermission) {
			continue
		}
		if err := c.read(path); err != nil {
			return c, err
		}
	}
	return c, nil
}

func (c *Config) read(path string) error {
	file, err := source.Read(path)
	if err != nil {
		return err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(file.Text, &document); err != nil {
		return file.Errorf(0, "%v", err)
	}
	if len(document.Content) == 0 || document.Content[0].ShortTag() == "!!null" {
		return nil
	}
	top := document.Content[0]
	if top.Kind != yaml.MappingNode {
		return file.Errorf(top.Line, "expected lines such as max_age: 5m")
	}
	for i := 0; i < len(top.Content); i += 2 {
		key, value := top.Content[i], top.Content[i+1]
		if err := c.set(strings.ToLower(key.Value), value, filepath.Dir(path)); err != nil {
			return file.Errorf(key.Line, "%v", err)
		}
	}
	return nil
}

func (c *Config) set(key string, value *yaml.Node, folder string) error {
	switch key {
	case "source":
		if value.Decode(&c.Source) != nil {
			return errors.New("source: expected the path of a capture")
		}
		if c.Source != "" && !filepath.IsAbs(c.Source) {
			c.Source = filepath.Join(folder, c.Source)
		}
	case "max_age":
		seconds, err := units.ParseDuration(value.Value)
		if err != nil || seconds < 0 {
			return errors.New("max_age: expected a duration such as 5m, or 0 to ask the controller each time")
		}
		c.MaxAge = new(time.Duration(min(seconds, 1<<32)) * time.Second)
	case "never_suggest":
		if value.Kind == yaml.ScalarNode {
			c.NeverSuggest = strings.Fields(strings.ReplaceAll(value.Value, ",", " "))
		} else if value.Decode(&c.NeverSuggest) != nil {
			return errors.New("never_suggest: expected a list of partitions, as in [debug, admin]")
		}
	default:
		return errors.New("unknown key " + source.Join(key) + arg.Hint(key, []string{"source", "max_age", "never_suggest"}))
	}
	return nil
}
