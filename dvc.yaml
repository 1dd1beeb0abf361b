# Reproduces both papers into results/. docs/papers.md sets the results beside their claims.
stages:
  imputers:
    cmd: minerisk imputers seed=${seed} output=results/imputers
    deps: &everything
      - conf
      - data
      - src/minerisk
    outs:
      - results/imputers/metrics.json: &small {cache: false}

  as_printed:
    desc: Paper 1's method on its table as printed. The final fit's ranking is Table 2.
    cmd: minerisk train experiment=outburst_paper data=outburst_filled eval.repeats=${splits} seed=${seed} output=results/as_printed
    deps: *everything
    outs:
      - results/as_printed/metrics.json: *small

  groups:
    cmd: minerisk train -m experiment=outburst_paper features=group1,group2,group3,group4 eval.repeats=${splits} seed=${seed} output=results/groups
    deps: *everything
    outs:
      - results/groups/comparison.json: *small

  optimisers:
    cmd: minerisk train -m experiment=outburst_paper optimizer=issa,ssa,ga,pso,random eval.repeats=${splits} seed=${seed} output=results/optimisers
    deps: *everything
    outs:
      - results/optimisers/comparison.json: *small

  ablation:
    desc: ISSA with each of its improvements switched off in turn.
    cmd: minerisk train experiment=issa_ablation eval.repeats=${splits} seed=${seed} output=results/ablation
    deps: *everything
    outs:
      - results/ablation/comparison.json: *small

  auto:
    cmd: minerisk train metric=accuracy eval.repeats=${splits} seed=${seed} output=results/auto
    deps: *everything
    outs:
      - results/auto/metrics.json: *small

  ranking:
    cmd: minerisk score seed=${seed} output=results/ranking
    deps: *everything
    outs:
      - results/ranking/weights.csv: *small
      - results/ranking/ranking.csv: *small

  networks:
    cmd: minerisk train -m experiment=combustion_paper model=lstm,bp,rbf seed=${seed} output=results/networks
    deps: *everything
    outs:
      - results/networks/comparison.json: *small

  tables:
    cmd: python papers/tables.py
    deps:
      - papers/tables.py
      - results/as_printed/metrics.json
      - results/groups/comparison.json
      - results/optimisers/comparison.json
      - results/ablation/comparison.json
      - results/auto/metrics.json
      - results/ranking/weights.csv
      - results/ranking/ranking.csv
      - results/networks/comparison.json
    outs:
      - results/tables: *small
    metrics:
      - results/metrics.json: *small

  figures:
    foreach:
      imputers: metrics.json
      as_printed: metrics.json
      groups: comparison.json
      optimisers: comparison.json
      ablation: comparison.json
      ranking: ranking.csv
      networks: comparison.json
    do:
      desc: The figures as PNG and PDF, and the tables as LaTeX and xlsx.
      cmd: minerisk export results/${key} -o results/figures/${key}
      deps:
        - results/${key}/${item}
        - src/minerisk

plots:
  - Grey relational grades:
      template: bar_horizontal_sorted
      x: grade
      y: {results/tables/grey_ranking.csv: indicator}
  - Relative error of each row:
      template: papers/lines.json
      x: row
      y: {results/tables/row_errors.csv: relative_error}
  - Held-out accuracy on each split:
      template: papers/lines.json
      x: split
      y: {results/tables/split_accuracy.csv: accuracy}
  - Best fitness (inner cross-validation):
      template: papers/lines.json
      x: evaluations
      y: {results/tables/convergence.csv: best_fitness}
  - Mean fitness (inner cross-validation):
      template: papers/lines.json
      x: evaluations
      y: {results/tables/convergence.csv: mean_fitness}
  - Closeness of the synthetic sites:
      template: bar_horizontal_sorted
      x: closeness
      y: {results/tables/sites.csv: site}
