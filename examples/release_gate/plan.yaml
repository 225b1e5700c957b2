title: 30-day readmission
model: {name: readmit, version: "2.0"}
outcome: readmitted
risk: risk_v2
min_auc: 0.7
groupings:
  - site
  - {name: Age, column: age, cuts: [40, 65, 80]}
