# The leader flies the mission. The followers never read their own setpoints, which only arm them,
# score them and tell when they have landed.
format: 1
vehicles:
  - {name: leader, start: [0, 0, 0]}
  - {name: left, start: [-1.5, 1.5, 0], controller: "formation.py:Follower"}
  - {name: right, start: [-1.5, -1.5, 0], controller: "formation.py:Follower"}
