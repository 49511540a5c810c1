version: "2"

run:
  timeout: 10m
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nolintlint
    - revive
    - testifylint
    - unconvert
    - usetesting
  settings:
    errcheck:
      # These are deferred as Close is, and fail only for a wrong argument.
      exclude-functions: [github.com/gomca/gomca/mpi.Free, golang.org/x/sys/unix.Munmap]
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # The layers of docs/architecture.md: a package imports only from those
      # below it. Tests may reach up for a launcher or a component.
      rules:
        leaves:
          files:
            - "**/internal/ring/**"
            - "**/internal/simd/**"
            - "**/internal/dl/**"
            - "**/mca/msgbuf/**"
            - "${base-path}/fabric/**"
            - "**/mad/**"
            - "!$test"
          deny:
            - { pkg: "github.com/gomca/gomca/mca$", desc: a leaf knows nothing of MCA }
            - { pkg: github.com/gomca/gomca/mca/base, desc: a leaf knows nothing of MCA }
            - { pkg: github.com/gomca/gomca/mca/info, desc: a leaf knows nothing of MCA }
            - { pkg: github.com/gomca/gomca/mca/shmem, desc: a leaf knows nothing of MCA }
        base:
          files: ["**/mca/base/**", "!$test"]
          deny:
            - { pkg: "github.com/gomca/gomca/mca$", desc: parameters lie below the registry }
        registry:
          files: ["**/mca/*.go", "**/mca/base/**", "**/mca/info/**", "!$test"]
          deny:
            - { pkg: github.com/gomca/gomca/mca/shmem, desc: the registry knows no framework }
        shmem:
          files: ["**/mca/*.go", "**/mca/base/**", "**/mca/info/**", "**/mca/shmem/**", "!$test"]
          deny:
            - { pkg: github.com/gomca/gomca/mca/btl, desc: btl lies above }
            - { pkg: github.com/gomca/gomca/mca/pmi, desc: pmi lies above }
        pmi:
          files: ["**/mca/pmi/**", "!$test"]
          deny:
            - { pkg: github.com/gomca/gomca/mca/btl, desc: btl lies above }
        btl:
          files: ["**/mca/btl/**", "!$test"]
          deny:
            - { pkg: github.com/gomca/gomca/mca/pmi, desc: btl works without wire-up }
            - { pkg: github.com/gomca/gomca/mca/coll, desc: coll lies above }
        mca:
          files: ["**/mca/**", "${base-path}/fabric/**", "**/mad/**", "!$test", "!**/colltest/**"]
          deny:
            - { pkg: github.com/gomca/gomca/mpi, desc: the runtime lies above }
            - { pkg: github.com/gomca/gomca/internal/pml, desc: the runtime lies above }
            - { pkg: github.com/gomca/gomca/internal/osc, desc: the runtime lies above }
            - { pkg: github.com/gomca/gomca/internal/launch, desc: the runtime lies above }
        runtime:
          files: ["**/internal/pml/**", "**/internal/osc/**", "**/internal/launch/**", "!$test"]
          deny:
            - { pkg: github.com/gomca/gomca/mpi, desc: mpi lies above }
        plugins:
          files: ["**/mca/all/**", "**/mpi/**", "!$test"]
          deny:
            - { pkg: github.com/gomca/gomca/mca/plugin, desc: a program opts in to plugins }
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt
    - goimports

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
