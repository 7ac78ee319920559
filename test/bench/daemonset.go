//go:build linux

// The configs that follow from deploy/base.

package main

import (
	"fmt"
	"os"
	"path"
	"strings"

	"go.yaml.in/yaml/v3"

	"klogstitch.example/klogstitch/test/internal/project"
)

type section = map[string]any

// daemonSetVariants says how each config differs from the one that is shipped.
var daemonSetVariants = map[string]func(config, plugin section){
	"shipped.yaml":    func(_, _ section) {},
	"compact.yaml":    withOption("record_fields", "compact"),
	"on.yaml":         withOption("incidents", "on"),
	"off.yaml":        withOption("incidents", "off"),
	"base-floor.yaml": withoutKlogstitch,
	"unwrap.yaml": func(config, plugin section) {
		withoutKlogstitch(config, plugin)
		if plugin["name"] == "tail" {
			plugin["multiline.parser"] = "cri, docker"
		}
		config["pipeline"].(section)["filters"] = []section{{"name": "modify", "match": "*", "add": "node ${NODE_NAME}", "remove": "_p"}}
	},
}

func withOption(name, value string) func(config, plugin section) {
	return func(_, plugin section) {
		if plugin["name"] == "klogstitch" {
			plugin[name] = value
		}
	}
}

func withoutKlogstitch(config, plugin section) {
	delete(config, "plugins")
	delete(config["pipeline"].(section), "filters")
	delete(plugin, "processors")
	delete(plugin, "multiline.parser")
}

// daemonSetConfig changes only paths and addresses, leaves the output to the
// benchmark, and then calls vary for each plugin. An empty storage keeps tail's.
func daemonSetConfig(storage string, vary func(config, plugin section)) ([]byte, error) {
	text, err := os.ReadFile(project.Path("deploy", "base", "fluent-bit.yaml"))
	if err != nil {
		return nil, err
	}
	var config section
	if err := yaml.Unmarshal(text, &config); err != nil {
		return nil, err
	}
	delete(config, "includes")
	config["plugins"] = []string{"./bin/flb-filter_klogstitch.so"}
	service := config["service"].(section)
	service["http_listen"], service["http_port"], service["storage.path"] = "127.0.0.1", "${STATUS_PORT}", "${STATE}/buffer"

	for _, plugin := range pluginsIn(config["pipeline"]) {
		if plugin["metrics_listen"] != nil {
			plugin["metrics_listen"] = "127.0.0.1:${METRICS_PORT}"
		}
		if plugin["name"] == "tail" {
			localizeTail(plugin, storage)
		}
		vary(config, plugin)
	}
	text, err = yaml.Marshal(config)
	if strings.Contains(string(text), "0.0.0.0") || strings.Contains(string(text), " /var/") {
		return nil, fmt.Errorf("deploy/base has an address or a path that the benchmark does not replace:\n%s", text)
	}
	return text, err
}

func localizeTail(tail section, storage string) {
	if strings.Contains(fmt.Sprint(tail["path"]), "kube-apiserver") {
		tail["path"] = "${LOAD}"
	} else {
		tail["path"] = "${STATE}/*.log" // there is none
	}
	if db, ok := tail["db"].(string); ok {
		tail["db"] = "${STATE}/" + path.Base(db)
	}
	if storage != "" {
		tail["storage.type"] = storage
	}
}

// pluginsIn finds inputs, processors and filters at any depth.
func pluginsIn(node any) (plugins []section) {
	switch node := node.(type) {
	case section:
		if node["name"] != nil {
			plugins = append(plugins, node)
		}
		for _, child := range node {
			plugins = append(plugins, pluginsIn(child)...)
		}
	case []any:
		for _, child := range node {
			plugins = append(plugins, pluginsIn(child)...)
		}
	}
	return plugins
}
