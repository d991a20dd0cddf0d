package deep

var OutcomeOf = outcomeOf
