# A thin front for CMake that first installs what is missing. SETUP=: installs nothing.
BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
SETUP ?= scripts/setup.sh
CMAKE_FLAGS ?=

export PATH := $(CURDIR)/.deps/node/bin:$(PATH):$(CURDIR)/.deps/bin:$(CURDIR)/.deps/env/bin
configure = CMAKE_GENERATOR="$$(command -v ninja >/dev/null && echo Ninja)" \
	cmake --log-level=NOTICE -S . $(CMAKE_FLAGS) -B
build = cmake --build $(1) --parallel $(JOBS)
test = ctest --output-on-failure --no-tests=error --timeout 900 --parallel $(JOBS) --test-dir

.PHONY: programs setup demo test sanitize fuzz lint format install package clean
.NOTPARALLEL:
.SILENT:

programs:
	$(SETUP) build
	$(configure) "$(BUILD)"
	$(call build,"$(BUILD)") --target programs

setup:
	$(SETUP) build test browser lint

demo: programs
	scripts/demo.sh "$(BUILD)"

# Nothing is built with the browser, so it downloads meanwhile.
test:
	$(SETUP) build test
	$(configure) "$(BUILD)"
	$(SETUP) browser & $(call build,"$(BUILD)"); status=$$?; wait; exit $$status
	$(test) "$(BUILD)"

sanitize:
	$(SETUP) build test
	$(configure) "$(BUILD)"
	$(call build,"$(BUILD)") --target cubins
	$(configure) "$(BUILD)-sanitize" -DHT_SANITIZE=ON -DHT_CUBINS_FROM="$$(realpath "$(BUILD)")"
	$(call build,"$(BUILD)-sanitize")
	$(test) "$(BUILD)-sanitize" --label-exclude 'gpu|browser'

fuzz:
	$(SETUP) build test fuzz
	export CC="$$(command -v clang-14 || echo clang)"; \
		$(configure) "$(BUILD)-fuzz" -DHT_FUZZ=ON -DHT_CUDA=OFF -DHT_REQUIRE_ALL=OFF --log-level=WARNING
	$(call build,"$(BUILD)-fuzz") --target fuzzers
	scripts/fuzz.sh "$(BUILD)-fuzz"

lint:
	$(SETUP) build lint
	$(configure) "$(BUILD)"
	$(call build,"$(BUILD)") --target injected
	scripts/lint.sh check "$(BUILD)"

format:
	$(SETUP) lint
	scripts/lint.sh format

install: programs
	cmake --install "$(BUILD)" --prefix "$(PREFIX)"
	cmake --install "$(BUILD)" --prefix "$(PREFIX)" --component fetched

package: programs
	cd "$(BUILD)" && cpack

clean:
	rm -rf "$(BUILD)" "$(BUILD)-sanitize" "$(BUILD)-fuzz"
