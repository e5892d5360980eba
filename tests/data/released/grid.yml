experiments:
  - name: released
    seeds: [1, 2]
    replicas: 2
    config_path: rules.yml
    language: es
    models:
      - baseline/tuned
      - {provider: anthropic, model: claude-opus-5-5, reasoning_effort: low, max_tokens: 4000}
