---
medic_repairs: []
