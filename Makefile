# A thin front for CMake that first installs what is missing. SETUP=: installs nothing.
BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
SETUP ?= scripts/setup.sh
CMAKE_FLAGS ?=

export PATH := $(CURDIR)/.deps/node/bin:$(PATH):$(CURDIR)/.deps/bin
configure = CMAKE_GENERATOR="$$(command -v ninja >/dev/null && echo Ninja)" \
	cmake --log-level=NOTICE -S . $(CMAKE_FLAGS) -B
build = cmake --build "$(BUILD)" --parallel $(JOBS)
test = ctest --output-on-failure --no-tests=error --timeout 900 --parallel $(JOBS) --test-dir

.PHONY: programs setup demo test sanitize lint format install package clean
.NOTPARALLEL:
.SILENT:

programs:
	$(SETUP) build
	$(configure) "$(BUILD)"
	$(build) --target programs

setup:
	$(SETUP) build test lint

demo: programs
	scripts/demo.sh "$(BUILD)"

test:
	$(SETUP) build test
	$(configure) "$(BUILD)"
	$(build)
	$(test) "$(BUILD)"

sanitize:
	$(SETUP) build test
	$(configure) "$(BUILD)-sanitize" -DHT_SANITIZE=ON
	cmake --build "$(BUILD)-sanitize" --parallel $(JOBS)
	$(test) "$(BUILD)-sanitize" --label-exclude gpu

lint:
	$(SETUP) build lint
	$(configure) "$(BUILD)"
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
	rm -rf "$(BUILD)" "$(BUILD)-sanitize"
