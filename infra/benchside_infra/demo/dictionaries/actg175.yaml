file: datasets/ACTG175.csv
title: AIDS Clinical Trials Group Study 175
credit: Hammer et al., N Engl J Med 335:1081 (1996)
licence: From lifelines (MIT); also published in the R package speff2trial, under that package's licence
layout:
  description: People with HIV-1, randomised to one of four nucleoside regimens.
  words: [actg, actg 175, actg-175, HIV trial, HIV study, AIDS trial]
  tables:
    - name: actg175
      row: patient
      row_words: [person, people, participant, subject, case]
      key: pidnum
      columns:
        - {name: pidnum, type: integer, category: true, title: patient id, words: [id]}
        - name: age
          type: integer
          description: At baseline.
          units: [years, years old, years of age]
          implied: true
          above: [older]
          below: [younger]
          highest: [oldest]
          lowest: [youngest]
        - name: wtkg
          type: number
          title: weight
          description: At baseline.
          words: [body weight, baseline weight, weigh]
          units: [kg, kilograms, kilos]
          above: [heavier]
          below: [lighter]
          highest: [heaviest]
          lowest: [lightest]
        - name: hemo
          type: integer
          title: haemophilia
          words: [hemophilia, haemophiliac, hemophiliac]
          values: &no_yes [{value: 0, label: "no"}, {value: 1, label: "yes"}]
        - {name: homo, type: integer, title: homosexual activity, values: *no_yes}
        - name: drugs
          type: integer
          title: history of intravenous drug use
          words: [intravenous drug use, IV drug use, history of IV drug use, injection drug use, IV drug user]
          values: *no_yes
        - {name: karnof, type: integer, title: Karnofsky score, description: "From 0 to 100, which is best.", words: [karnofsky]}
        - {name: oprior, type: integer, title: prior antiretrovirals other than zidovudine, values: *no_yes}
        - {name: z30, type: integer, title: zidovudine in the previous 30 days, values: *no_yes}
        - name: zprior
          type: integer
          title: zprior
          description: Documented as any earlier zidovudine, but 1 in every row, even for the antiretroviral-naive. Do not rely on it.
          category: true
        - {name: preanti, type: integer, title: days of prior antiretroviral therapy, units: [days]}
        - name: race
          type: integer
          values: [{value: 0, label: white}, {value: 1, label: non-white, words: [nonwhite]}]
        - name: gender
          type: integer
          words: [sex]
          values:
            - {value: 0, label: female, words: [woman, women]}
            - {value: 1, label: male, words: [man, men]}
        - name: str2
          type: integer
          title: antiretroviral history
          values:
            - {value: 0, label: naive, words: [antiretroviral-naive, antiretroviral naive, treatment-naive]}
            - {value: 1, label: antiretroviral-experienced, words: [antiretroviral experienced, treatment-experienced]}
        - name: strat
          type: integer
          title: stratum
          description: By the length of earlier antiretroviral therapy.
          words: [strata]
          values:
            - {value: 1, label: naive stratum}
            - {value: 2, label: up to 52 weeks of prior therapy}
            - {value: 3, label: over 52 weeks of prior therapy}
        - name: symptom
          type: integer
          title: symptom status
          values: [{value: 0, label: asymptomatic}, {value: 1, label: symptomatic}]
        - name: treat
          type: integer
          title: treatment indicator
          description: Arm 0 against the other three together.
          values: [{value: 0, label: control regimen}, {value: 1, label: any other regimen}]
        - name: offtrt
          type: integer
          title: off treatment
          description: Taken off the study treatment before week 96 (give or take 5).
          words: [off-treatment, taken off treatment, went off treatment]
          values: *no_yes
        - name: cd40
          type: integer
          title: baseline CD4 count
          words: [baseline cd4, cd4 at baseline, cd4 count at baseline, cd4, cd4 count]
          units: &cells [cells/mm3, cells]
        - name: cd420
          type: integer
          title: CD4 count at 20 weeks
          words: [cd4 at 20 weeks, cd4 at week 20, cd4 count at week 20, week 20 cd4, week 20 cd4 count, cd4, cd4 count]
          units: *cells
        - name: cd496
          type: integer
          title: CD4 count at 96 weeks
          words: [cd4 at 96 weeks, cd4 at week 96, cd4 count at week 96, week 96 cd4, week 96 cd4 count, cd4, cd4 count]
          units: *cells
        - {name: r, type: integer, title: week-96 CD4 observed, description: 0 exactly where cd496 is missing., values: *no_yes}
        - name: cd80
          type: integer
          title: baseline CD8 count
          words: [baseline cd8, cd8 at baseline, cd8 count at baseline, cd8, cd8 count]
          units: *cells
        - name: cd820
          type: integer
          title: CD8 count at 20 weeks
          words: [cd8 at 20 weeks, cd8 at week 20, cd8 count at week 20, week 20 cd8, week 20 cd8 count, cd8, cd8 count]
          units: *cells
        - name: cens
          event_values: [1]
          type: integer
          title: event status
          description: Despite the name, 1 means that the endpoint was seen. The file does not say which part of it.
          words: [censoring, censoring status, censoring indicator]
          values:
            - {value: 0, label: censored, words: [event-free]}
            - {value: 1, label: "CD4 halved, AIDS or death", words: [event, endpoint], near: [died, death, progressed]}
        - name: days
          type: integer
          title: follow-up time
          description: Days until the CD4 count halved, AIDS or death, or until last seen free of all three.
          words: [follow-up, follow up, follow up time]
          units: [days]
          censored_by: cens
        - name: arms
          type: integer
          title: treatment arm
          words: [study arm, treatment group, regimen]
          values:
            - {value: 0, label: zidovudine alone, words: [zidovudine only, zidovudine monotherapy], near: [zidovudine]}
            - {value: 1, label: zidovudine and didanosine, words: [zidovudine plus didanosine, zidovudine + didanosine]}
            - {value: 2, label: zidovudine and zalcitabine, words: [zidovudine plus zalcitabine, zidovudine + zalcitabine, zalcitabine]}
            - {value: 3, label: didanosine alone, words: [didanosine only, didanosine monotherapy], near: [didanosine]}
