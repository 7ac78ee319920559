# Release archives, installation and the vulnerability check.

.PHONY: stage completions prometheus-rule dist install uninstall vulncheck

HOST_PLATFORM = $(shell $(GO) env GOHOSTOS)/$(shell $(GO) env GOHOSTARCH)
PLATFORMS ?= $(HOST_PLATFORM)
PLATFORM  ?= $(HOST_PLATFORM)
STAGE     ?= dist/stage
DIST      ?= dist
PREFIX    ?= /usr/local

# Debian's names for the cross compilers.
CC_linux/amd64 ?= x86_64-linux-gnu-gcc
CC_linux/arm64 ?= aarch64-linux-gnu-gcc
stage_cc  = $(if $(filter $(HOST_PLATFORM),$(PLATFORM)),$(shell $(GO) env CC),$(CC_$(PLATFORM)))
stage_env = GOOS=$(patsubst %/,%,$(dir $(PLATFORM))) GOARCH=$(notdir $(PLATFORM))

# Builds for PLATFORM into STAGE, for an archive or an image. Only Linux gets the plugins.
stage:
	$(stage_env) CGO_ENABLED=0 $(BUILD) -o '$(STAGE)/$(CLI)' ./cmd/klogstitch
	@case $(PLATFORM) in linux/*) \
		command -v '$(firstword $(stage_cc))' >/dev/null || { \
			echo "$(PLATFORM) needs a C compiler: install $(or $(stage_cc),one), or name yours with CC_$(PLATFORM)=COMMAND" >&2; exit 1; }; \
		$(stage_env) CC='$(stage_cc)' $(MAKE) --no-print-directory \
			FILTER='$(STAGE)/$(FILTER)' OUTPUT='$(STAGE)/$(OUTPUT)' '$(STAGE)/$(FILTER)' '$(STAGE)/$(OUTPUT)';; \
	esac
	cp LICENSE '$(STAGE)/'
	$(stage_env) GO='$(GO)' scripts/licenses >'$(STAGE)/THIRD_PARTY_LICENSES'

completions: $(CLI)
	mkdir -p bin/completions
	$(CLI) completion bash >bin/completions/klogstitch.bash
	$(CLI) completion zsh >bin/completions/_klogstitch
	$(CLI) completion fish >bin/completions/klogstitch.fish

prometheus-rule: ## Write the Prometheus Operator's rules from conf/alerts.yaml
	scripts/prometheus-rule >deploy/prometheus-operator/prometheusrule.yaml

dist: completions ## Write reproducible archives for PLATFORMS, and their checksums, into dist/
	MAKE='$(MAKE)' scripts/dist '$(DIST)' '$(VERSION)' $(PLATFORMS)

root = $(DESTDIR)$(PREFIX)

# install(1) replaces a file where cp would write into it, under a Fluent Bit that has it mapped.
install: build completions ## Install the CLI, plugins, configs and completions under PREFIX
	install -d '$(root)/bin' '$(root)/lib/klogstitch' '$(root)/share/klogstitch' \
		'$(root)/share/bash-completion/completions' '$(root)/share/zsh/site-functions' '$(root)/share/fish/vendor_completions.d'
	install -m 755 $(CLI) '$(root)/bin/'
	install -m 644 $(FILTER) $(OUTPUT) '$(root)/lib/klogstitch/'
	install -m 644 bin/completions/klogstitch.bash '$(root)/share/bash-completion/completions/klogstitch'
	install -m 644 bin/completions/_klogstitch '$(root)/share/zsh/site-functions/'
	install -m 644 bin/completions/klogstitch.fish '$(root)/share/fish/vendor_completions.d/'
	cp -R LICENSE README.md conf docs testdata/samples testdata/containers '$(root)/share/klogstitch/'
	for config in conf/*.yaml conf/*.conf; do \
		sed -e 's| bin/\([a-z_-]*\.so\)| $(PREFIX)/lib/klogstitch/\1|' -e 's| testdata/| $(PREFIX)/share/klogstitch/|' \
			-e 's| kube.testdata.| kube$(subst /,.,$(PREFIX)).share.klogstitch.|' \
			"$$config" >'$(root)/share/klogstitch/'"$$config" || exit; \
	done
	chmod -R a+rX '$(root)/share/klogstitch'

uninstall: ## Remove what install put under PREFIX
	rm -rf '$(root)/bin/klogstitch' '$(root)/lib/klogstitch' '$(root)/share/klogstitch' \
		'$(root)/share/bash-completion/completions/klogstitch' '$(root)/share/zsh/site-functions/_klogstitch' \
		'$(root)/share/fish/vendor_completions.d/klogstitch.fish'

vulncheck: ## Look for known vulnerabilities with govulncheck (needs its database)
	@GO='$(GO)' scripts/vulncheck
