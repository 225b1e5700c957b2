title: Stored by format 1
outcome: y
risk: p
min_auc: 0.6
groupings:
  - {column: g, levels: [A, B]}
  - name: Chosen
    partition: false
    groups:
      - {name: First, where: "g == 'A'"}
