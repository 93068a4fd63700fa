def step(robot):
    flight = robot.flight
    if robot.time < 0.2:
        robot.fly(rotors=[0.1] * len(flight.rotors))
    elif robot.time < 6:
        robot.fly(armed=True, x=1, y=-2, altitude=1.5, yaw=0.5)
    elif robot.time < 6.01:
        print(flight.position.x, flight.position.y, flight.position.z, flight.attitude.yaw)
        print(flight.velocity.z, flight.body_rates.z, flight.battery)
        robot.fly(land=True)
