file: datasets/lung.csv
title: NCCTG advanced lung cancer
credit: Loprinzi et al., J Clin Oncol 12:601 (1994), North Central Cancer Treatment Group; data from Terry Therneau
licence: From lifelines (MIT); also published in the R package survival, under that package's licence
layout:
  description: People with advanced lung cancer, with ratings of how well they managed daily life.
  words: [ncctg, ncctg lung, lung cancer, ncctg lung cancer]
  tables:
    - name: lung
      row: patient
      row_words: [person, people, participant, subject, case]
      key: row_id
      columns:
        - {name: row_id, type: integer, category: true, title: row number, description: Position in the file. The study's own ids are not published.}
        - {name: inst, type: integer, category: true, title: institution, words: [institution code, centre, center, site, hospital]}
        - name: time
          type: integer
          title: follow-up time
          description: Days until death, or until last seen alive.
          words: [follow-up, follow up, follow up time]
          units: [days]
          censored_by: status
        - name: status
          type: integer
          title: vital status
          event_values: [1]
          description: This file has 0 and 1 where the R package has 1 and 2.
          values:
            - {value: 0, label: censored, words: [alive at last follow-up], near: [alive, living]}
            - {value: 1, label: dead, words: [died, die, death, deceased, event]}
        - name: age
          type: integer
          units: [years, years old, years of age]
          implied: true
          above: [older]
          below: [younger]
          highest: [oldest]
          lowest: [youngest]
        - name: sex
          type: integer
          words: [gender]
          values:
            - {value: 1, label: male, words: [man, men]}
            - {value: 2, label: female, words: [woman, women]}
        - name: ph_ecog
          type: integer
          title: ECOG score
          description: The physician's rating, from 0 (no symptoms) to 4 (confined to bed).
          words: [ph.ecog, ecog, ecog status, ecog performance status, ecog performance score]
        - name: ph_karno
          type: integer
          title: physician's Karnofsky score
          description: From 0 to 100, which is best.
          words: [ph.karno, karnofsky, karnofsky score, physician karnofsky, physician karnofsky score, physician-rated karnofsky score]
        - name: pat_karno
          type: integer
          title: patient's Karnofsky score
          description: The same scale, rated by the patient.
          words: [pat.karno, karnofsky, karnofsky score, patient-rated karnofsky, patient-rated karnofsky score, self-rated karnofsky score]
        - name: meal_cal
          type: integer
          title: meal calories
          description: Energy taken in at meals.
          words: [meal.cal, calories, calorie intake, calories consumed]
          units: [kcal, calories]
        - name: wt_loss
          type: integer
          title: weight loss
          description: Over the previous six months. A negative number is a gain.
          words: [wt.loss]
          units: [pounds, lb, lbs]
