<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report.xsd" name="shop.CartTest" time="0.067" tests="3" errors="0" skipped="1" failures="1">
  <testcase name="bad" classname="shop.CartTest" time="0.012">
    <failure message="wrong total" type="java.lang.AssertionError">java.lang.AssertionError: wrong total
	at shop.CartTest.bad(CartTest.java:5)
</failure>
  </testcase>
  <testcase name="good" classname="shop.CartTest" time="0"/>
  <testcase name="later" classname="shop.CartTest" time="0">
    <skipped/>
  </testcase>
</testsuite>