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
tracer_only = -DHT_TESTS=OFF -DHT_CUDA=OFF -DHT_CUDA_HEADERS="$(CURDIR)"/.deps/headers-
test = ctest --output-on-failure --no-tests=error --timeout 900 --parallel $(JOBS) --test-dir

.PHONY: programs setup demo test sanitize fuzz lint format install package test-package clean
.NOTPARALLEL:
.SILENT:

programs:
	$(SETUP) build viewer
	$(configure) "$(BUILD)"
	$(call build,"$(BUILD)") --target programs

setup:
	$(SETUP) build viewer test browser lint

demo: programs
	scripts/demo.sh "$(BUILD)"

# Nothing is built with the browser, so it downloads meanwhile.
test:
	$(SETUP) build viewer test
	$(configure) "$(BUILD)"
	$(SETUP) browser & $(call build,"$(BUILD)"); status=$$?; wait; exit $$status
	$(test) "$(BUILD)"

sanitize:
	$(SETUP) build viewer test
	$(configure) "$(BUILD)"
	$(call build,"$(BUILD)") --target cubins
	$(configure) "$(BUILD)-sanitize" -DHT_SANITIZE=ON -DHT_CUBINS_FROM="$$(realpath "$(BUILD)")"
	$(call build,"$(BUILD)-sanitize")
	$(test) "$(BUILD)-sanitize" --label-exclude 'gpu|browser|window'

fuzz:
	$(SETUP) build test fuzz
	export CC="$$(command -v clang-14 || echo clang)"; \
		$(configure) "$(BUILD)-fuzz" -DHT_FUZZ=ON -DHT_CUDA=OFF
	$(call build,"$(BUILD)-fuzz") --target fuzzers
	scripts/fuzz.sh "$(BUILD)-fuzz"

lint:
	$(SETUP) build viewer lint
	$(configure) "$(BUILD)"
	$(call build,"$(BUILD)") --target injected
	scripts/lint.sh check "$(BUILD)"

format:
	$(SETUP) lint
	scripts/lint.sh format

install: programs
	cmake --install "$(BUILD)" --prefix "$(PREFIX)"
	cmake --install "$(BUILD)" --prefix "$(PREFIX)" --component fetched

# For glibc 2.28, from the newest CUDA headers.
package:
	$(SETUP) build viewer headers package
	$(configure) "$(BUILD)-package" --toolchain cmake/Portable.cmake --no-warn-unused-cli $(tracer_only)newest
	$(call build,"$(BUILD)-package") --target programs
	cpack --config "$(BUILD)-package/CPackConfig.cmake" -B "$(BUILD)"
	python3 -B packaging/build_wheel.py "$(BUILD)-package" "$(BUILD)"

test-package: package
	$(SETUP) test package-test
	$(configure) "$(BUILD)"
	$(call build,"$(BUILD)") --target mock-workload
	$(configure) "$(BUILD)-oldest" -DCMAKE_BUILD_TYPE=Debug $(tracer_only)oldest
	$(call build,"$(BUILD)-oldest") --target hopper-trace-inject
	HT_BUILD="$$(realpath "$(BUILD)")" python3 -B tests/python/test_packages.py

clean:
	rm -rf "$(BUILD)" $(foreach kind,sanitize fuzz package oldest,"$(BUILD)-$(kind)")
