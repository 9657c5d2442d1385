# Tunes the ion line's five sections in order, each on its own counter's net rate.
name: ion-line
machine: ion-line
good_tune:
  shutter: 0
  S1_X1: 0
  S1_Y1: 0
  S1_Q1: 700
  S1_Q2: 700
  S1_Q3: 700
  S1_Q4: 700
  S2_X1: 0
  S2_Y1: 0
  S2_Q1: 700
  S2_Q2: 700
  S2_Q3: 700
  S2_Q4: 700
  S2_Q5: 700
  S2_Q6: 700
  S3_X1: 0
  S3_Y1: 0
  S3_Q1: 700
  S3_Q2: 700
  S3_Q3: 700
  S3_X2: 0
  S3_Y2: 0
  S3_Q4: 700
  S3_Q5: 700
  S3_Q6: 700
  S4_X1: 0
  S4_Y1: 0
  S4_Q1: 700
  S4_Q2: 700
  S4_Q3: 700
  S4_Q4: 700
  S4_X2: 0
  S4_Y2: 0
  S4_Q5: 700
  S4_Q6: 700
  S4_Q7: 700
  S4_Q8: 700
  S5_X1: 0
  S5_Y1: 0
  S5_Q1: 700
  S5_Q2: 700
  S5_Q3: 700
  S5_Q4: 700
  S5_Q5: 700
  S5_X2: 0
  S5_Y2: 0
  S5_Q6: 700
  S5_Q7: 700
  S5_Q8: 700
  S5_Q9: 700
  S5_Q10: 700
  S5_Q11: 700
sections:
  - name: section 1
    vocs:
      variables: {
        S1_X1: [-100, 100], S1_Y1: [-100, 100], S1_Q1: [400, 1000], S1_Q2: [400, 1000],
        S1_Q3: [400, 1000], S1_Q4: [400, 1000]}
      objectives: {rate1_net: MAXIMIZE}
    formulas: {transmission: rate1_net / rate0_net}
    background:
      rate0: {half_lives: [1.8, 14.5], shutter: shutter, closed: 2000}
      rate1: {half_lives: [1.8, 14.5], shutter: shutter, closed: 2000}
    budget: 90
    settle: 0.2  # 10 s on the line's clock
  - name: section 2
    vocs:
      variables: {
        S2_X1: [-100, 100], S2_Y1: [-100, 100], S2_Q1: [400, 1000], S2_Q2: [400, 1000],
        S2_Q3: [400, 1000], S2_Q4: [400, 1000], S2_Q5: [400, 1000], S2_Q6: [400, 1000]}
      objectives: {rate2_net: MAXIMIZE}
    formulas: {transmission: rate2_net / rate1_net}
    background:
      rate1: {half_lives: [1.8, 14.5], shutter: shutter, closed: 2000}
      rate2: {half_lives: [1.8, 14.5], shutter: shutter, closed: 2000}
    budget: 90
    settle: 0.2  # 10 s on the line's clock
  - name: section 3
    vocs:
      variables: {
        S3_X1: [-100, 100], S3_Y1: [-100, 100], S3_Q1: [400, 1000], S3_Q2: [400, 1000],
        S3_Q3: [400, 1000], S3_X2: [-100, 100], S3_Y2: [-100, 100], S3_Q4: [400, 1000],
        S3_Q5: [400, 1000], S3_Q6: [400, 1000]}
      objectives: {rate3_net: MAXIMIZE}
    formulas: {transmission: rate3_net / rate2_net}
    background:
      rate2: {half_lives: [1.8, 14.5], shutter: shutter, closed: 2000}
      rate3: {half_lives: [1.8, 14.5], shutter: shutter, closed: 2000}
    budget: 90
    settle: 0.2  # 10 s on the line's clock
  - name: section 4
    vocs:
      variables: {
        S4_X1: [-100, 100], S4_Y1: [-100, 100], S4_Q1: [400, 1000], S4_Q2: [400, 1000],
        S4_Q3: [400, 1000], S4_Q4: [400, 1000], S4_X2: [-100, 100], S4_Y2: [-100, 100],
        S4_Q5: [400, 1000], S4_Q6: [400, 1000], S4_Q7: [400, 1000], S4_Q8: [400, 1000]}
      objectives: {rate4_net: MAXIMIZE}
    formulas: {transmission: rate4_net / rate3_net}
    background:
      rate3: {half_lives: [1.8, 14.5], shutter: shutter, closed: 2000}
      rate4: {half_lives: [1.8, 14.5], shutter: shutter, closed: 2000}
    budget: 90
    settle: 0.2  # 10 s on the line's clock
  - name: section 5
    vocs:
      variables: {
        S5_X1: [-100, 100], S5_Y1: [-100, 100], S5_Q1: [400, 1000], S5_Q2: [400, 1000],
        S5_Q3: [400, 1000], S5_Q4: [400, 1000], S5_Q5: [400, 1000], S5_X2: [-100, 100],
        S5_Y2: [-100, 100], S5_Q6: [400, 1000], S5_Q7: [400, 1000], S5_Q8: [400, 1000],
        S5_Q9: [400, 1000], S5_Q10: [400, 1000], S5_Q11: [400, 1000]}
      objectives: {rate5_net: MAXIMIZE}
    formulas: {transmission: rate5_net / rate4_net}
    background:
      rate4: {half_lives: [1.8, 14.5], shutter: shutter, closed: 2000}
      rate5: {half_lives: [1.8, 14.5], shutter: shutter, closed: 2000}
    budget: 90
    settle: 0.2  # 10 s on the line's clock
