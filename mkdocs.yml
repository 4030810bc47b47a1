site_name: sparselse
site_description: Fast sparse least-squares estimation for tall, noisy linear systems
theme: readthedocs

nav:
  - index.md
  - install.md
  - tutorial.md
  - Guides: [sysid.md, fit.md, online.md, spectral.md, integrations.md, cpp.md]
  - reference.md
  - Background: [method.md, performance.md, accuracy.md, data.md, paper.md, architecture.md]

exclude_docs: |
  *.py
  __pycache__/

validation:
  anchors: warn
  omitted_files: warn

markdown_extensions:
  - toc: {permalink: true}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            extensions: [docs/compiled_members.py]
            inherited_members: true
            filters: ["!^_"]
            merge_init_into_class: true
            show_root_heading: true
            show_source: false
            show_bases: false
            show_labels: false
            heading_level: 3
            docstring_section_style: list
            docstring_options: {warn_unknown_params: false, warn_missing_types: false}
